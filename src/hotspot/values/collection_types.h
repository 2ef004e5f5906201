/*
 * The JDK's collections, and the fields that hold their contents. It goes by names alone, so it
 * serves a heap dump as well as a JVM.
 */
#pragma once

#include "base/util.h"

enum collection_family {
    FAMILY_OF_BACKING, /* a wrapper is whatever it wraps */
    FAMILY_LIST,
    FAMILY_SET,
    FAMILY_QUEUE,
    FAMILY_MAP,
};

/* What `backing` is. */
enum storage {
    STORAGE_NONE,
    STORAGE_ARRAY,       /* an array that is filled from its start */
    STORAGE_RING,        /* one that wraps around, from the index in `other` */
    STORAGE_SPARSE,      /* one with nulls between the elements */
    STORAGE_PAIRS,       /* the same, in which a value follows each key */
    STORAGE_FIELDS,      /* the first element or the only key; `other` is the second or the value */
    STORAGE_COPIES,      /* the one element that is repeated */
    STORAGE_CHAIN,       /* the first node */
    STORAGE_LIVE_CHAIN,  /* the same, among nodes that have lost their items */
    STORAGE_HASH,        /* the bins of a HashMap */
    STORAGE_LINKED_HASH, /* the same, with the eldest entry in `other` */
    STORAGE_CONCURRENT_HASH,
    STORAGE_HASHTABLE,
    STORAGE_WEAK_HASH,
    STORAGE_TREE,      /* the root */
    STORAGE_SKIP_LIST, /* the highest index */
    STORAGE_ENUM_MAP,  /* the values by ordinal, with the constants in `other` */
    STORAGE_ENUM_SET,  /* the bits by ordinal, likewise */

    /* Another collection, of which this one shows: */
    STORAGE_WRAPPED,
    STORAGE_KEYS,
    STORAGE_VALUES,
    STORAGE_ENTRIES,
    STORAGE_SLICE, /* `size` elements from the index in `other` */
};

struct collection_type {
    const char *name; /* "java/util/ArrayList" */
    enum collection_family family;
    enum storage storage;
    const char *backing; /* NULL only for STORAGE_NONE */
    const char *size;    /* a number, an AtomicInteger or a LongAdder; NULL if no field has it */
    const char *other;
};

/*
 * The next row for exactly that class after `previous`, which may be NULL; or NULL. Releases
 * differ, so take the first row whose `backing` the class has. A subclass has the row of its
 * nearest superclass that has one. A ConcurrentHashMap's size is `baseCount` plus the `value` of
 * each of its `counterCells`.
 */
const struct collection_type *collection_type_named(const char *name,
                                                    const struct collection_type *previous);

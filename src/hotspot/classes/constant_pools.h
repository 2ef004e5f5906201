/* Constant pools, as their class files had them. */
#pragma once

#include "hotspot/classes/metadata.h"

enum pool_tag {
    TAG_UNUSED = 0, /* as after a long or a double */
    TAG_UTF8 = 1,
    TAG_INTEGER = 3,
    TAG_FLOAT,
    TAG_LONG,
    TAG_DOUBLE,
    TAG_CLASS,
    TAG_STRING,
    TAG_FIELD,
    TAG_METHOD,
    TAG_INTERFACE_METHOD,
    TAG_NAME_AND_TYPE,
    TAG_METHOD_HANDLE = 15,
    TAG_METHOD_TYPE,
    TAG_DYNAMIC,
    TAG_INVOKE_DYNAMIC,
    TAG_COUNT,
};

struct pool_entry {
    enum pool_tag tag;
    bool is_in_error;       /* the VM has failed to resolve it */
    bool is_patched;        /* a String that stands for a live object, in an anonymous class */
    uint64_t bits;          /* of a number */
    uint16_t first, second; /* what it refers to, in the order of a class file */
    const struct vm_symbol *symbol; /* of a Utf8, a Class or a String; a patched one may lack it */
    const struct class_title *resolved; /* of a Class, or NULL */
};

struct bootstrap_method {
    uint16_t handle;
    short_array arguments;
};

struct constant_pool {
    uint64_t address;
    const struct class_title *holder;
    const struct pool_entry *entries; /* each refers only to entries of the right kind */
    size_t count;
    const struct bootstrap_method *bootstraps;
    size_t bootstrap_count;
};

/* Any address may be tried. */
bool is_constant_pool(struct view *view, uint64_t address);

/* NULL if that fails. */
const struct constant_pool *constant_pool_read(struct metadata_reader *reader, uint64_t address);

/* TAG_UNUSED outside the pool. */
static inline enum pool_tag pool_tag_at(const struct constant_pool *pool, size_t index) {
    return index < pool->count ? pool->entries[index].tag : TAG_UNUSED;
}

/* Of an entry that has a symbol. */
static inline const char *pool_string(const struct constant_pool *pool, size_t index) {
    return pool->entries[index].symbol->text;
}

struct member_name {
    const char *name, *signature;
};

/* Of a field, a method or something dynamic. */
struct member_name pool_member(const struct constant_pool *pool, size_t index);

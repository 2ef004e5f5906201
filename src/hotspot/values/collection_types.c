#include "hotspot/values/collection_types.h"

#define UTIL "java/util/"
#define CONCURRENT UTIL "concurrent/"
#define IMMUTABLE UTIL "ImmutableCollections$"
#define COLLECTIONS UTIL "Collections$"

static const struct collection_type TYPES[] = {
    {UTIL "ArrayList", FAMILY_LIST, STORAGE_ARRAY, "elementData", "size", NULL},
    {UTIL "Vector", FAMILY_LIST, STORAGE_ARRAY, "elementData", "elementCount", NULL},
    {UTIL "Arrays$ArrayList", FAMILY_LIST, STORAGE_ARRAY, "a", NULL, NULL},
    {UTIL "LinkedList", FAMILY_LIST, STORAGE_CHAIN, "first", "size", NULL},
    {UTIL "ArrayDeque", FAMILY_QUEUE, STORAGE_RING, "elements", NULL, "head"},
    {UTIL "PriorityQueue", FAMILY_QUEUE, STORAGE_ARRAY, "queue", "size", NULL},
    {UTIL "HashMap", FAMILY_MAP, STORAGE_HASH, "table", "size", NULL},
    {UTIL "LinkedHashMap", FAMILY_MAP, STORAGE_LINKED_HASH, "table", "size", "head"},
    {UTIL "Properties", FAMILY_MAP, STORAGE_WRAPPED, "map", NULL, NULL},
    {UTIL "Hashtable", FAMILY_MAP, STORAGE_HASHTABLE, "table", "count", NULL},
    {UTIL "WeakHashMap", FAMILY_MAP, STORAGE_WEAK_HASH, "table", NULL, NULL},
    {UTIL "IdentityHashMap", FAMILY_MAP, STORAGE_PAIRS, "table", "size", NULL},
    {UTIL "TreeMap", FAMILY_MAP, STORAGE_TREE, "root", "size", NULL},
    {UTIL "EnumMap", FAMILY_MAP, STORAGE_ENUM_MAP, "vals", "size", "keyUniverse"},
    {UTIL "HashSet", FAMILY_SET, STORAGE_KEYS, "map", NULL, NULL},
    {UTIL "TreeSet", FAMILY_SET, STORAGE_KEYS, "m", NULL, NULL},
    {UTIL "RegularEnumSet", FAMILY_SET, STORAGE_ENUM_SET, "elements", NULL, "universe"},
    {UTIL "JumboEnumSet", FAMILY_SET, STORAGE_ENUM_SET, "elements", "size", "universe"},

    {CONCURRENT "ConcurrentHashMap", FAMILY_MAP, STORAGE_CONCURRENT_HASH, "table", "baseCount", NULL},
    {CONCURRENT "ConcurrentSkipListMap", FAMILY_MAP, STORAGE_SKIP_LIST, "head", "adder", NULL},
    {CONCURRENT "ConcurrentSkipListSet", FAMILY_SET, STORAGE_KEYS, "m", NULL, NULL},
    {CONCURRENT "CopyOnWriteArrayList", FAMILY_LIST, STORAGE_ARRAY, "array", NULL, NULL},
    {CONCURRENT "CopyOnWriteArraySet", FAMILY_SET, STORAGE_WRAPPED, "al", NULL, NULL},
    {CONCURRENT "ArrayBlockingQueue", FAMILY_QUEUE, STORAGE_RING, "items", "count", "takeIndex"},
    {CONCURRENT "LinkedBlockingQueue", FAMILY_QUEUE, STORAGE_LIVE_CHAIN, "head", "count", NULL},
    {CONCURRENT "LinkedBlockingDeque", FAMILY_QUEUE, STORAGE_CHAIN, "first", "count", NULL},
    {CONCURRENT "PriorityBlockingQueue", FAMILY_QUEUE, STORAGE_ARRAY, "queue", "size", NULL},
    {CONCURRENT "DelayQueue", FAMILY_QUEUE, STORAGE_WRAPPED, "q", NULL, NULL},
    {CONCURRENT "SynchronousQueue", FAMILY_QUEUE, STORAGE_NONE, NULL, NULL, NULL},
    {CONCURRENT "LinkedTransferQueue", FAMILY_QUEUE, STORAGE_LIVE_CHAIN, "head", NULL, NULL},
    {CONCURRENT "ConcurrentLinkedQueue", FAMILY_QUEUE, STORAGE_LIVE_CHAIN, "head", NULL, NULL},
    {CONCURRENT "ConcurrentLinkedDeque", FAMILY_QUEUE, STORAGE_LIVE_CHAIN, "head", NULL, NULL},
    {CONCURRENT "ScheduledThreadPoolExecutor$DelayedWorkQueue", FAMILY_QUEUE, STORAGE_ARRAY, "queue", "size", NULL},

    {IMMUTABLE "List0", FAMILY_LIST, STORAGE_NONE, NULL, NULL, NULL},
    {IMMUTABLE "List1", FAMILY_LIST, STORAGE_FIELDS, "e0", NULL, NULL},
    {IMMUTABLE "List2", FAMILY_LIST, STORAGE_FIELDS, "e0", NULL, "e1"},
    {IMMUTABLE "List12", FAMILY_LIST, STORAGE_FIELDS, "e0", NULL, "e1"},
    {IMMUTABLE "ListN", FAMILY_LIST, STORAGE_ARRAY, "elements", NULL, NULL},
    {IMMUTABLE "Set0", FAMILY_SET, STORAGE_NONE, NULL, NULL, NULL},
    {IMMUTABLE "Set1", FAMILY_SET, STORAGE_FIELDS, "e0", NULL, NULL},
    {IMMUTABLE "Set2", FAMILY_SET, STORAGE_FIELDS, "e0", NULL, "e1"},
    {IMMUTABLE "Set12", FAMILY_SET, STORAGE_FIELDS, "e0", NULL, "e1"},
    {IMMUTABLE "SetN", FAMILY_SET, STORAGE_SPARSE, "elements", "size", NULL},
    {IMMUTABLE "Map0", FAMILY_MAP, STORAGE_NONE, NULL, NULL, NULL},
    {IMMUTABLE "Map1", FAMILY_MAP, STORAGE_FIELDS, "k0", NULL, "v0"},
    {IMMUTABLE "MapN", FAMILY_MAP, STORAGE_PAIRS, "table", "size", NULL},

    {COLLECTIONS "EmptyList", FAMILY_LIST, STORAGE_NONE, NULL, NULL, NULL},
    {COLLECTIONS "EmptySet", FAMILY_SET, STORAGE_NONE, NULL, NULL, NULL},
    {COLLECTIONS "EmptyMap", FAMILY_MAP, STORAGE_NONE, NULL, NULL, NULL},
    {COLLECTIONS "SingletonList", FAMILY_LIST, STORAGE_FIELDS, "element", NULL, NULL},
    {COLLECTIONS "SingletonSet", FAMILY_SET, STORAGE_FIELDS, "element", NULL, NULL},
    {COLLECTIONS "SingletonMap", FAMILY_MAP, STORAGE_FIELDS, "k", NULL, "v"},
    {COLLECTIONS "CopiesList", FAMILY_LIST, STORAGE_COPIES, "element", "n", NULL},
    {COLLECTIONS "UnmodifiableCollection", FAMILY_OF_BACKING, STORAGE_WRAPPED, "c", NULL, NULL},
    {COLLECTIONS "SynchronizedCollection", FAMILY_OF_BACKING, STORAGE_WRAPPED, "c", NULL, NULL},
    {COLLECTIONS "CheckedCollection", FAMILY_OF_BACKING, STORAGE_WRAPPED, "c", NULL, NULL},
    {COLLECTIONS "UnmodifiableMap", FAMILY_MAP, STORAGE_WRAPPED, "m", NULL, NULL},
    {COLLECTIONS "SynchronizedMap", FAMILY_MAP, STORAGE_WRAPPED, "m", NULL, NULL},
    {COLLECTIONS "CheckedMap", FAMILY_MAP, STORAGE_WRAPPED, "m", NULL, NULL},
    {COLLECTIONS "CheckedMap$CheckedEntrySet", FAMILY_SET, STORAGE_WRAPPED, "s", NULL, NULL},
    {COLLECTIONS "SetFromMap", FAMILY_SET, STORAGE_KEYS, "m", NULL, NULL},
    {COLLECTIONS "AsLIFOQueue", FAMILY_QUEUE, STORAGE_WRAPPED, "q", NULL, NULL},

    {UTIL "ArrayList$SubList", FAMILY_LIST, STORAGE_SLICE, "root", "size", "offset"},
    {UTIL "ArrayList$SubList", FAMILY_LIST, STORAGE_SLICE, "this$0", "size", "offset"},
    {UTIL "AbstractList$SubList", FAMILY_LIST, STORAGE_SLICE, "root", "size", "offset"},
    {UTIL "SubList", FAMILY_LIST, STORAGE_SLICE, "l", "size", "offset"},
    {IMMUTABLE "SubList", FAMILY_LIST, STORAGE_SLICE, "root", "size", "offset"},
    {CONCURRENT "CopyOnWriteArrayList$COWSubList", FAMILY_LIST, STORAGE_SLICE, "l", "size", "offset"},
    {CONCURRENT "CopyOnWriteArrayList$COWSubList", FAMILY_LIST, STORAGE_SLICE, "this$0", "size", "offset"},

    {UTIL "HashMap$KeySet", FAMILY_SET, STORAGE_KEYS, "this$0", NULL, NULL},
    {UTIL "HashMap$Values", FAMILY_LIST, STORAGE_VALUES, "this$0", NULL, NULL},
    {UTIL "HashMap$EntrySet", FAMILY_SET, STORAGE_ENTRIES, "this$0", NULL, NULL},
    {UTIL "LinkedHashMap$LinkedKeySet", FAMILY_SET, STORAGE_KEYS, "this$0", NULL, NULL},
    {UTIL "LinkedHashMap$LinkedValues", FAMILY_LIST, STORAGE_VALUES, "this$0", NULL, NULL},
    {UTIL "LinkedHashMap$LinkedEntrySet", FAMILY_SET, STORAGE_ENTRIES, "this$0", NULL, NULL},
    {UTIL "Hashtable$KeySet", FAMILY_SET, STORAGE_KEYS, "this$0", NULL, NULL},
    {UTIL "Hashtable$ValueCollection", FAMILY_LIST, STORAGE_VALUES, "this$0", NULL, NULL},
    {UTIL "Hashtable$EntrySet", FAMILY_SET, STORAGE_ENTRIES, "this$0", NULL, NULL},
    {UTIL "WeakHashMap$KeySet", FAMILY_SET, STORAGE_KEYS, "this$0", NULL, NULL},
    {UTIL "WeakHashMap$Values", FAMILY_LIST, STORAGE_VALUES, "this$0", NULL, NULL},
    {UTIL "WeakHashMap$EntrySet", FAMILY_SET, STORAGE_ENTRIES, "this$0", NULL, NULL},
    {UTIL "IdentityHashMap$KeySet", FAMILY_SET, STORAGE_KEYS, "this$0", NULL, NULL},
    {UTIL "IdentityHashMap$Values", FAMILY_LIST, STORAGE_VALUES, "this$0", NULL, NULL},
    {UTIL "IdentityHashMap$EntrySet", FAMILY_SET, STORAGE_ENTRIES, "this$0", NULL, NULL},
    {UTIL "EnumMap$KeySet", FAMILY_SET, STORAGE_KEYS, "this$0", NULL, NULL},
    {UTIL "EnumMap$Values", FAMILY_LIST, STORAGE_VALUES, "this$0", NULL, NULL},
    {UTIL "EnumMap$EntrySet", FAMILY_SET, STORAGE_ENTRIES, "this$0", NULL, NULL},
    {UTIL "TreeMap$KeySet", FAMILY_SET, STORAGE_KEYS, "m", NULL, NULL},
    {UTIL "TreeMap$Values", FAMILY_LIST, STORAGE_VALUES, "this$0", NULL, NULL},
    {UTIL "TreeMap$EntrySet", FAMILY_SET, STORAGE_ENTRIES, "this$0", NULL, NULL},
    {CONCURRENT "ConcurrentHashMap$KeySetView", FAMILY_SET, STORAGE_KEYS, "map", NULL, NULL},
    {CONCURRENT "ConcurrentHashMap$ValuesView", FAMILY_LIST, STORAGE_VALUES, "map", NULL, NULL},
    {CONCURRENT "ConcurrentHashMap$EntrySetView", FAMILY_SET, STORAGE_ENTRIES, "map", NULL, NULL},
    {CONCURRENT "ConcurrentSkipListMap$KeySet", FAMILY_SET, STORAGE_KEYS, "m", NULL, NULL},
    {CONCURRENT "ConcurrentSkipListMap$Values", FAMILY_LIST, STORAGE_VALUES, "m", NULL, NULL},
    {CONCURRENT "ConcurrentSkipListMap$EntrySet", FAMILY_SET, STORAGE_ENTRIES, "m", NULL, NULL},
    {UTIL "AbstractMap$1", FAMILY_SET, STORAGE_KEYS, "this$0", NULL, NULL},
    {UTIL "AbstractMap$2", FAMILY_LIST, STORAGE_VALUES, "this$0", NULL, NULL},
    {IMMUTABLE "MapN$1", FAMILY_SET, STORAGE_ENTRIES, "this$0", NULL, NULL},
};

const struct collection_type *collection_type_named(const char *name,
                                                    const struct collection_type *previous) {
    if (!starts_with(name, UTIL))
        return NULL;
    for (const struct collection_type *type = previous ? previous + 1 : TYPES;
         type < TYPES + COUNT_OF(TYPES); type++)
        if (strcmp(type->name, name) == 0)
            return type;
    return NULL;
}

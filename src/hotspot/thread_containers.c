#include "hotspot/thread_containers.h"

#include "hotspot/objects.h"
#include "hotspot/virtual_threads.h"

#define CONTAINERS "jdk/internal/vm/ThreadContainers"
#define COUNTING_ROOT CONTAINERS "$RootContainer$CountingRootContainer"
#define MAX_TABLE_LENGTH (1 << 26)
#define MAX_RESIZES 32
#define MAX_SCOPES 100000

/* What the hash of a bin's first node may say instead. */
enum { BIN_MOVED = -1, BIN_TREE = -2 };

typedef ARRAY_OF(uint64_t) addresses;

struct search {
    struct jvm *jvm;
    struct address_map containers;
    addresses threads;
    bool is_damaged;
};

static void add(struct search *search, addresses *list, uint64_t object) {
    uint64_t *slot = object && list->count < MAX_VIRTUAL_THREADS ? ARRAY_PUSH(list) : NULL;
    if (slot)
        *slot = object;
    search->is_damaged |= object && !slot;
}

/* Returns the table that it is being copied to, or 0. */
static uint64_t add_keys_of_table(struct search *search, uint64_t table, addresses *keys) {
    struct jvm *jvm = search->jvm;
    uint64_t length = array_length(jvm, table), next_table = 0;
    addresses nodes = {0};
    search->is_damaged |= length > MAX_TABLE_LENGTH || !is_class(jvm, object_class(jvm, table));
    for (uint64_t i = 0; i < length && !search->is_damaged; i++)
        add(search, &nodes, array_element(jvm, table, i));
    /* In that order, each page of the heap is read about once. */
    sort_by_address(nodes.items, nodes.count, sizeof *nodes.items);
    for (size_t i = 0; i < nodes.count && !search->is_damaged; i++) {
        uint64_t node = nodes.items[i];
        int64_t hash = number_at(jvm, node, "hash");
        memory_make_room(&jvm->memory);
        if (hash == BIN_MOVED)
            next_table = object_at(jvm, node, "nextTable");
        node = hash == BIN_TREE ? object_at(jvm, node, "first") : hash < 0 ? 0 : node;
        for (; node && !search->is_damaged; node = object_at(jvm, node, "next")) {
            uint64_t key = object_at(jvm, node, "key");
            search->is_damaged |= !key;
            add(search, keys, key);
        }
    }
    free(nodes.items);
    return next_table;
}

/* Of the key set of a ConcurrentHashMap. While that grows, a key may be given twice. */
static void add_keys(struct search *search, uint64_t set, addresses *keys) {
    uint64_t map = object_at(search->jvm, set, "map"), table = object_at(search->jvm, map, "table");
    search->is_damaged |= set && !map;
    for (unsigned i = 0; table && i < MAX_RESIZES; i++)
        table = add_keys_of_table(search, table, keys);
}

static void add_container(struct search *search, uint64_t container) {
    struct jvm *jvm = search->jvm;
    if (!container || address_map_get(&search->containers, container))
        return;
    search->is_damaged |= !address_map_put(&search->containers, container, search);
    uint64_t holder = object_at(jvm, container, "flock") ?: container;
    add_keys(search, object_at(jvm, holder, "threads") ?: object_at(jvm, holder, "virtualThreads"),
             &search->threads);
}

/* Structured concurrency hangs its containers from the thread that opened them. */
static void add_scopes_of(struct search *search, uint64_t thread) {
    uint64_t scope = object_at(search->jvm, thread, "headStackableScopes");
    for (size_t i = 0; scope && i < MAX_SCOPES; i++) {
        add_container(search, scope);
        scope = object_at(search->jvm, scope, "previous");
    }
}

static uint64_t static_object(struct jvm *jvm, uint64_t klass, const char *name) {
    return klass ? object_in_field(jvm, class_mirror(jvm, klass), class_field(jvm, klass, name))
                 : 0;
}

static void sort_and_drop_repeats(addresses *list) {
    size_t kept = 0;
    sort_by_address(list->items, list->count, sizeof *list->items);
    for (size_t i = 0; i < list->count; i++)
        if (!kept || list->items[kept - 1] != list->items[i])
            list->items[kept++] = list->items[i];
    list->count = kept;
}

struct contained_threads contained_threads_find(struct jvm *jvm,
                                                const struct java_threads *platform) {
    struct search search = {.jvm = jvm};
    if (!jvm->containers_class)
        jvm->containers_class = class_beside(jvm, virtual_thread_class(jvm), CONTAINERS);
    uint64_t root = static_object(jvm, jvm->containers_class, "ROOT_CONTAINER");
    uint64_t tracked = root ? static_object(jvm, object_class(jvm, root), "VTHREADS") : 0;
    add_keys(&search, tracked, &search.threads);

    addresses references = {0};
    add_keys(&search, static_object(jvm, jvm->containers_class, "CONTAINER_REGISTRY"), &references);
    for (size_t i = 0; i < references.count; i++)
        add_container(&search, object_at(jvm, references.items[i], "referent"));
    free(references.items);
    for (size_t i = 0; i < platform->list.count; i++)
        add_scopes_of(&search, platform->list.items[i].object);
    sort_and_drop_repeats(&search.threads);
    for (size_t i = 0; i < search.threads.count; i++) {
        memory_make_room(&jvm->memory);
        add_scopes_of(&search, search.threads.items[i]);
    }
    sort_and_drop_repeats(&search.threads);
    address_map_clear(&search.containers);
    bool only_counts = root && class_is_named(jvm, object_class(jvm, root), COUNTING_ROOT);
    /* The class is not loaded until the first virtual thread starts. */
    for (size_t i = 0; !tracked && !only_counts && i < platform->list.count; i++)
        search.is_damaged |= root || is_carrier(jvm, &platform->list.items[i]);
    return (struct contained_threads){
        {search.threads.items, search.threads.count, search.threads.capacity},
        only_counts,
        search.is_damaged};
}

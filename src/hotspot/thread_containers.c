#include "hotspot/thread_containers.h"

#include "hotspot/hash_tables.h"
#include "hotspot/virtual_threads.h"

#define CONTAINERS "jdk/internal/vm/ThreadContainers"
#define COUNTING_ROOT CONTAINERS "$RootContainer$CountingRootContainer"
#define MAX_SCOPES 100000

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

struct key_list {
    struct search *search;
    addresses *keys;
};

static bool add_key(void *context, uint64_t entry) {
    struct key_list *list = context;
    uint64_t key = object_at(list->search->jvm, entry, "key");
    add(list->search, list->keys, key);
    return key && !list->search->is_damaged;
}

/* Of the key set of a ConcurrentHashMap. While that grows, a key may be given twice. */
static void add_keys(struct search *search, uint64_t set, addresses *keys) {
    uint64_t map = object_at(search->jvm, set, "map");
    if (set &&
        (!map || !hash_table_visit(search->jvm, map, add_key, &(struct key_list){search, keys})))
        search->is_damaged = true;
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

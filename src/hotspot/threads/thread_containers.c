#include "hotspot/threads/thread_containers.h"

#include "hotspot/objects/hash_tables.h"
#include "hotspot/threads/monitors.h"
#include "hotspot/threads/virtual_threads.h"

#define CONTAINERS "jdk/internal/vm/ThreadContainers"
#define COUNTING_ROOT CONTAINERS "$RootContainer$CountingRootContainer"
#define MAX_SCOPES 100000

typedef ARRAY_OF(uint64_t) addresses;

struct search {
    struct view *view;
    struct address_map containers;
    addresses threads; /* that have yet to be looked at */
    size_t limit, key_count;
    struct contained_threads found;
};

static void add(struct search *search, addresses *list, uint64_t object) {
    search->found.exceeds_limit |= ++search->key_count > search->limit;
    search->found.is_damaged |= object && !ARRAY_APPEND(list, &object, 1);
}

struct key_list {
    struct search *search;
    addresses *keys;
};

static bool add_key(void *context, uint64_t entry) {
    struct key_list *list = context;
    uint64_t key = object_at(list->search->view, entry, "key");
    add(list->search, list->keys, key);
    return key && !list->search->found.is_damaged && !list->search->found.exceeds_limit;
}

/* Of the key set of a ConcurrentHashMap. While that grows, a key may be given twice. */
static void add_keys(struct search *search, uint64_t set, addresses *keys) {
    uint64_t map = object_at(search->view, set, "map");
    struct contained_threads *found = &search->found;
    /* At the highest limit, those that fit are still wanted. */
    found->exceeds_limit |= search->limit < MAX_VIRTUAL_THREADS &&
                            concurrent_map_size(search->view, map) > search->limit;
    if (set && !found->exceeds_limit &&
        (!map || !hash_table_visit(search->view, map, add_key, &(struct key_list){search, keys})))
        found->is_damaged = true;
}

/* A field may be null, or absent from this kind of object. One that is unreadable hides threads. */
static uint64_t follow(struct search *search, uint64_t object, const char *field) {
    struct word word = object_get(search->view, word_of(object), field);
    search->found.is_damaged |= word.status == READ_UNREADABLE;
    return word.value;
}

static void add_container(struct search *search, uint64_t container) {
    if (!container || address_map_get(&search->containers, container))
        return;
    search->found.is_damaged |= !address_map_put(&search->containers, container, search);
    uint64_t holder = follow(search, container, "flock") ?: container;
    add_keys(search, follow(search, holder, "threads") ?: follow(search, holder, "virtualThreads"),
             &search->threads);
}

/* Structured concurrency hangs its containers from the thread that opened them. */
static void add_scopes_of(struct search *search, uint64_t thread) {
    uint64_t scope = object_at(search->view, thread, "headStackableScopes");
    for (size_t i = 0; scope && i < MAX_SCOPES; i++) {
        add_container(search, scope);
        scope = follow(search, scope, "previous");
    }
}

static uint64_t static_object(struct view *view, uint64_t klass, const char *name) {
    return klass ? object_in_field(view, class_mirror(view, klass), class_field(view, klass, name))
                 : 0;
}

static struct contained_thread read_contained_thread(struct view *view, uint64_t object) {
    struct java_thread thread = {0};
    enum virtual_reading reading = virtual_thread_read_state(view, object, &thread);
    if (reading == THREAD_READ)
        awaited_read(view, &thread);
    bool waits = waits_on_monitor(&thread) || thread.awaited.owner.kind != OWNER_NONE;
    return (struct contained_thread){
        object,
        thread.java_id,
        thread.awaited.object,
        .is_parked = thread.state_detail == DETAIL_PARKING,
        .is_timed = thread.state == JAVA_TIMED_WAITING,
        .awaits_condition =
            thread.awaited.klass &&
            ends_with(class_name(view, thread.awaited.klass) ?: "", "$ConditionObject"),
        .is_idle = reading != THREAD_UNREADABLE && !waits};
}

/* One pass in the order of addresses for each level of nested scopes. */
static void read_found_threads(struct search *search) {
    typeof(search->found.list) *list = &search->found.list;
    while (search->threads.count) {
        addresses level = search->threads;
        search->threads = (addresses){0};
        sort_by_address(level.items, level.count, sizeof *level.items);
        for (size_t i = 0; i < level.count; i++) {
            struct contained_thread thread = read_contained_thread(search->view, level.items[i]);
            search->found.is_damaged |= !ARRAY_APPEND(list, &thread, 1);
            add_scopes_of(search, thread.object);
        }
        free(level.items);
    }
}

static void sort_and_drop_repeats(struct contained_threads *found) {
    struct contained_thread *items = found->list.items;
    size_t kept = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < found->list.count; i++)
        is_sorted &= items[i - 1].object <= items[i].object;
    if (!is_sorted)
        sort_by_address(items, found->list.count, sizeof *items);
    for (size_t i = 0; i < found->list.count; i++)
        if (!kept || items[kept - 1].object != items[i].object)
            items[kept++] = items[i];
    found->list.count = kept;
}

struct contained_threads contained_threads_find(struct view *view,
                                                const struct java_threads *platform, size_t limit) {
    struct search search = {.view = view, .limit = limit};
    if (!view->jvm->containers_class)
        view->jvm->containers_class = class_beside(view, virtual_thread_class(view), CONTAINERS);
    uint64_t root = static_object(view, view->jvm->containers_class, "ROOT_CONTAINER");
    uint64_t tracked = root ? static_object(view, object_class(view, root), "VTHREADS") : 0;
    add_keys(&search, tracked, &search.threads);

    addresses references = {0};
    add_keys(&search, static_object(view, view->jvm->containers_class, "CONTAINER_REGISTRY"),
             &references);
    for (size_t i = 0; i < references.count; i++)
        add_container(&search, follow(&search, references.items[i], "referent"));
    free(references.items);
    for (size_t i = 0; i < platform->list.count; i++)
        add_scopes_of(&search, platform->list.items[i].object);
    read_found_threads(&search);
    sort_and_drop_repeats(&search.found);
    address_map_clear(&search.containers);
    bool only_counts = root && class_is_named(view, object_class(view, root), COUNTING_ROOT);
    /* The class is not loaded until the first virtual thread starts. */
    for (size_t i = 0; !tracked && !only_counts && i < platform->list.count; i++)
        search.found.is_damaged |= root || is_carrier(view, &platform->list.items[i]);
    search.found.is_untracked = only_counts;
    return search.found;
}

void contained_threads_find_lock_stacks(struct view *view, struct contained_threads *found) {
    for (size_t i = 0; !found->knows_lock_stacks && i < found->list.count; i++) {
        struct contained_thread *thread = &found->list.items[i];
        thread->has_lock_stack = may_have_frozen_lock_stack(view, thread->object);
    }
    found->knows_lock_stacks = true;
}

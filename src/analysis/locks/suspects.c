/* Who may hold what records no holder: threads in the waiters' own code, or that refer to it. */
#include "analysis/locks/wait_graph.h"
#include "analysis/threads/code_origin.h"
#include "hotspot/classes/bytecodes.h"
#include "hotspot/objects/object_fields.h"

#define MOST_SEARCHED_THREADS 64
#define MOST_SEARCHED_OBJECTS 4096
#define MOST_SEARCHED_METHODS 64
/* From a frame's `this` to a Semaphore, and from that to the synchroniser that is waited on. */
#define MOST_HOPS 2

static bool may_be_suspect(struct wait_graph *graph, const struct thread_stack *thread,
                           const struct finding *finding) {
    return thread->java && !(thread->resource && thread->resource->finding == finding) &&
           !is_idle_thread(graph, thread);
}

/* The innermost of the waiter's frames whose method this thread is in too. */
static const struct frame *nearest_shared_frame(const struct address_map *by_method,
                                                const struct thread_stack *thread) {
    const struct frame *nearest = NULL;
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct java_method *method = thread->frames[i].site->method;
        const struct frame *same = method ? address_map_get(by_method, method->address) : NULL;
        /* A wrapper that runs any task relates none, unlike a server's dispatch to its handlers. */
        if (same && same->site->bci == thread->frames[i].site->bci &&
            (java_code_origin(method->name) == ORIGIN_APPLICATION ||
             is_generated_method(method->name)))
            continue;
        nearest = same && (!nearest || same < nearest) ? same : nearest;
    }
    return nearest;
}

/* The threads that are inside the innermost method that any shares with the waiter. */
static thread_list find_siblings(struct wait_graph *graph, const struct finding *finding,
                                 const struct thread_stack *waiter, bool only_waiting,
                                 const struct java_method **shared) {
    struct address_map by_method = {0};
    const struct frame *innermost = NULL;
    thread_list siblings = {0};
    for (size_t i = waiter->frame_count; i-- > 0;) {
        const struct java_method *method = waiter->frames[i].site->method;
        if (method && java_code_origin(method->name) != ORIGIN_JDK)
            address_map_put(&by_method, method->address, &waiter->frames[i]);
    }
    for (const struct thread_stack *thread = graph->threads; thread < graph->threads + graph->count;
         thread++) {
        if (!may_be_suspect(graph, thread, finding) || (only_waiting && is_on_its_way(thread)))
            continue;
        const struct frame *nearest = nearest_shared_frame(&by_method, thread);
        if (nearest && (!innermost || nearest < innermost)) {
            innermost = nearest;
            siblings = (thread_list){0};
        }
        if (nearest && nearest == innermost)
            add_to_list(graph, &siblings, thread);
    }
    address_map_clear(&by_method);
    *shared = innermost ? innermost->site->method : NULL;
    return siblings;
}

/* Those that do what most of them do. */
static thread_list largest_group(struct wait_graph *graph, thread_list threads,
                                 const char **doing) {
    thread_list largest = {0};
    AUTO_FREE const char **doings = calloc(MOST_SEARCHED_OBJECTS, sizeof *doings);
    size_t count = doings ? MIN(threads.count, MOST_SEARCHED_OBJECTS) : 0;
    for (size_t i = 0; i < count; i++)
        doings[i] = doing_phrase(graph, threads.items[i]);
    for (size_t i = 0, tries = 0; i < count && tries < MOST_SEARCHED_THREADS; i++) {
        const char *own = doings[i];
        thread_list group = {0};
        tries += own != NULL;
        for (size_t j = i; own && j < count; j++) {
            if (doings[j] && strcmp(doings[j], own) == 0) {
                add_to_list(graph, &group, threads.items[j]);
                doings[j] = NULL;
            }
        }
        if (group.count > largest.count) {
            largest = group;
            *doing = own;
        }
    }
    return largest;
}

/* A pool's connections are used from many places, and all lead to one peer. */
static thread_list all_doing(struct wait_graph *graph, const struct finding *finding,
                             const char *doing) {
    thread_list threads = {0};
    for (const struct thread_stack *thread = graph->threads; thread < graph->threads + graph->count;
         thread++)
        if (thread->resource && may_be_suspect(graph, thread, finding) &&
            thread->resource->kind == RESOURCE_IO &&
            strcmp(doing_phrase(graph, thread), doing) == 0)
            add_to_list(graph, &threads, thread);
    return threads;
}

static bool are_on_their_way(thread_list threads) {
    for (size_t i = 0; i < threads.count; i++)
        if (!is_on_its_way(threads.items[i]))
            return false;
    return true;
}

static thread_list add_siblings(struct wait_graph *graph, struct finding *finding,
                                const struct thread_stack *waiter) {
    const struct java_method *shared;
    const char *doing = NULL;
    thread_list siblings = find_siblings(graph, finding, waiter, false, &shared);
    if (!shared)
        return (thread_list){0};
    /* Those that run in the pool's own code are passing through, and would hide the holders. */
    if (are_on_their_way(siblings) && java_code_origin(shared->name) == ORIGIN_LIBRARY) {
        const struct java_method *outer;
        thread_list waiting = find_siblings(graph, finding, waiter, true, &outer);
        if (outer) {
            siblings = waiting;
            shared = outer;
        }
    }
    thread_list group = largest_group(graph, siblings, &doing);
    if (!group.count)
        return group;
    finding_add_evidence(finding, "%s %s also inside %s, and %s%s", threads_phrase(graph, group),
                         plural(group.count, "is", "are"), shared->name, doing,
                         place_phrase(graph, group.items[0]));
    add_callers(graph, finding, group.items[0]);
    finding->next =
        graph_text(graph, "Look first at why %s is %s%s. %s", thread_phrase(graph, group.items[0]),
                   doing, place_phrase(graph, group.items[0]), finding->next);
    if (group.items[0]->resource && group.items[0]->resource->kind == RESOURCE_IO)
        group = all_doing(graph, finding, doing);
    finding->summary = graph_text(graph, "%s; %zu %s %s", finding->summary, group.count,
                                  plural(group.count, "other is", "others are"), doing);
    finding_add_threads(finding, group);
    for (size_t i = 0; i < group.count; i++) {
        struct resource *resource = group.items[i]->resource;
        if (resource && resource->kind == RESOURCE_IO && !resource->finding)
            resource->finding = finding;
    }
    return group;
}

struct search {
    struct view *view;
    uint64_t targets[2];
    struct address_map misses[MOST_HOPS]; /* objects that lead nowhere in so many hops, less one */
    struct address_map fields;            /* by class */
    struct address_map methods, pools;    /* those that have been read */
    size_t objects;
};

// NOLINTNEXTLINE(misc-no-recursion): it ends after MOST_HOPS
static bool leads_to_target(struct search *search, uint64_t object, unsigned hops) {
    struct view *view = search->view;
    if (object && (object == search->targets[0] || object == search->targets[1]))
        return true;
    if (!object || !hops || search->objects >= MOST_SEARCHED_OBJECTS ||
        address_map_get(&search->misses[hops - 1], object))
        return false;
    search->objects++;
    /* Static fields do not count: each interpreted frame refers to its class. */
    uint64_t klass = object_class(view, object);
    struct object_fields *fields = address_map_get(&search->fields, klass);
    if (!fields && is_class(view, klass) && !class_is_array(view, klass) &&
        (fields = arena_alloc(view->arena, sizeof *fields))) {
        if (!instance_fields(view, klass, fields))
            fields->count = 0;
        address_map_put(&search->fields, klass, fields);
    }
    for (size_t i = 0; fields && i < fields->count; i++)
        if (fields->items[i].signature[0] == 'L' &&
            leads_to_target(search, object_in_slot(view, object + fields->items[i].offset),
                            hops - 1))
            return true;
    address_map_put(&search->misses[hops - 1], object, search);
    return false;
}

/* What a getstatic reads, or 0. */
static uint64_t static_object(struct view *view, const struct constant_pool *pool, size_t index) {
    const struct class_title *holder = pool->entries[pool->entries[index].first].resolved;
    struct member_name member = pool_member(pool, index);
    return holder && member.signature[0] == 'L'
               ? object_in_field(view, class_mirror(view, holder->address),
                                 class_field(view, holder->address, member.name))
               : 0;
}

/* A method that uses a static field keeps no reference to its object in its frame. */
static bool reads_target(struct search *search, const struct java_method *method) {
    static const bool ANSWERS[] = {false, true};
    const bool *known = address_map_get(&search->methods, method->address);
    if (known || search->methods.count >= MOST_SEARCHED_METHODS)
        return known && *known;
    struct error ignored = {0};
    AUTO_METADATA_READER struct metadata_reader reader = {search->view, .error = &ignored};
    const struct constant_pool *pool =
        address_map_get(&search->pools, method->pool) ?: constant_pool_read(&reader, method->pool);
    struct bytecodes code = {0};
    if (pool && address_map_put(&search->pools, method->pool, pool))
        code = bytecodes_read(&reader, method, pool);
    bool reads = false;
    for (size_t i = 0; !reader.failed && !reads && i < code.instructions.count; i++) {
        const struct java_instruction *each = &code.instructions.items[i];
        reads = each->opcode == OP_GETSTATIC &&
                leads_to_target(search, static_object(search->view, pool, (size_t)each->operand),
                                MOST_HOPS);
    }
    address_map_put(&search->methods, method->address, &ANSWERS[reads]);
    return reads;
}

static bool refers_to_target(struct wait_graph *graph, struct search *search,
                             const struct thread_stack *thread, bool by_statics) {
    for (size_t i = 0; by_statics && i < thread->frame_count; i++) {
        const struct java_method *method = thread->frames[i].site->method;
        if (method && !method->is_native && java_code_origin(method->name) == ORIGIN_APPLICATION &&
            reads_target(search, method))
            return true;
    }
    frame_object_list objects = by_statics ? (frame_object_list){0} : frame_objects(graph, thread);
    for (size_t i = 0; i < objects.count; i++)
        if (leads_to_target(search, objects.items[i].address, MOST_HOPS))
            return true;
    return false;
}

void add_suspects(struct wait_graph *graph, struct finding *finding,
                  const struct resource *resource, thread_list waiters) {
    /* A condition belongs to a lock, which is what the application's objects refer to. */
    struct search search = {
        graph->view,
        .targets = {resource->object, object_at(graph->view, resource->object, "this$0")}};
    thread_list candidates = {0}, suspects = {0};
    thread_list siblings = add_siblings(graph, finding, waiters.items[0]);
    for (size_t i = 0; i < graph->count && resource->object; i++)
        if (may_be_suspect(graph, &graph->threads[i], finding) && graph->threads[i].frame_count)
            add_to_list(graph, &candidates, &graph->threads[i]);
    size_t count = MIN(candidates.count, MOST_SEARCHED_THREADS);
    bool by_statics = false;
    for (unsigned pass = 0; pass < 2 && !suspects.count; pass++) {
        by_statics = pass;
        for (size_t i = 0; i < count; i++)
            if (refers_to_target(graph, &search, candidates.items[i], by_statics))
                add_to_list(graph, &suspects, candidates.items[i]);
    }
    for (size_t i = 0; i < waiters.count; i++)
        if (waiters.items[i]->resource == resource)
            waiters.items[i]->resource->suspects = siblings.count ? siblings : suspects;
    if (suspects.count)
        finding_add_evidence(finding, "%s %s, whose %s: %s",
                             plural(suspects.count, "a suspect is", "the suspects are"),
                             threads_phrase(graph, suspects),
                             by_statics ? "code reads it from a static field"
                                        : "frames refer to it",
                             wait_phrase(graph, suspects.items[0]));
    else if (!siblings.count && count == candidates.count && search.objects < MOST_SEARCHED_OBJECTS)
        finding_add_evidence(finding, "no other busy thread's frames refer to it");
    if (count < candidates.count)
        finding_add_evidence(finding,
                             "only %zu of %zu other threads were searched for references to it",
                             count, candidates.count);
    for (size_t i = 0; i < MOST_HOPS; i++)
        address_map_clear(&search.misses[i]);
    address_map_clear(&search.fields);
    address_map_clear(&search.methods);
    address_map_clear(&search.pools);
}

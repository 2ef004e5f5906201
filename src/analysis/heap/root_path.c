/* A search in breadth from the roots. Each queued object links to the one that led to it. */
#include "analysis/heap/referrers.h"
#include "graph/jvm/edges.h"
#include "graph/long_queue.h"
#include "graph/marking.h"
#include "hotspot/objects/values.h"

#define FROM_ROOT UINT64_MAX

/* Each allows more than the one before. */
enum strength { SURE_ROOTS, GUESSED_ROOTS, WEAK_LINKS, STRENGTHS };

struct path_search {
    struct jvm_graph *scan;
    struct error *error;
    struct heap_walker *walker;
    uint64_t goal, wanted_root;
    enum strength strength;
    struct mark_set reached;
    struct long_queue queue;
    uint64_t next, current, bytes; /* the first two are positions in the queue */
    struct heap_object object;     /* the current one */
    seen_classes seen;
    bool is_found, has_failed; /* if found, the goal is the last in the queue */
    struct heap_root root;
    struct queued_object batch[QUEUE_BATCH];
};

static bool enqueue(struct path_search *search, uint64_t address, uint64_t link) {
    if (address % WORD || (!mark_set_is_near(&search->reached, address) &&
                           !extent_at(&search->scan->walk.map, address)))
        return true;
    struct mark_block *block = mark_set_block(&search->reached, address);
    if (block && change_mark(block->bits, address, true))
        return true;
    search->has_failed = !(
        block ? long_queue_add(&search->queue, (struct queued_object){address, link}, search->error)
              : no_room_for_marks(search->error));
    search->is_found = address == search->goal && !search->has_failed;
    return !search->is_found && !search->has_failed;
}

static bool is_allowed(const struct path_search *search, const struct heap_root *root) {
    return search->strength >= (root->kind == ROOT_WEAK ? WEAK_LINKS
                                : root->is_guess        ? GUESSED_ROOTS
                                                        : SURE_ROOTS);
}

static bool enqueue_root(void *context, const struct heap_root *root) {
    struct path_search *search = context;
    return !is_allowed(search, root) ||
           enqueue(search, heap_map_address(&search->scan->walk.map, root->object), FROM_ROOT);
}

static bool enqueue_target(void *context, uint64_t target, uint64_t offset) {
    struct path_search *search = context;
    bool is_weak = offset && offset == search->object.shape->references->referent;
    return (is_weak && search->strength < WEAK_LINKS) || enqueue(search, target, search->current);
}

static void expand(struct path_search *search, uint64_t address) {
    struct heap_walk *walk = &search->scan->walk;
    const struct extent *extent = heap_object_at(search->walker, address, &search->object);
    if (!extent)
        return;
    search->bytes += search->object.size;
    visit_references(walk, search->walker, extent, &search->object, enqueue_target, search);
    uint64_t mirror = mirror_if_new(walk, &search->seen, search->object.shape);
    if (mirror && !search->is_found && !search->has_failed)
        enqueue(search, mirror, search->current);
}

/* Objects at one distance may be taken in any order, and that of their addresses saves reads. */
static bool expand_batch(struct path_search *search, uint64_t level_end) {
    size_t count = MIN(level_end - search->next, QUEUE_BATCH);
    if (!long_queue_get(&search->queue, search->next, count, search->batch, search->error))
        return false;
    for (size_t i = 0; i < count; i++)
        search->batch[i].link = search->next++;
    sort_by_address(search->batch, count, sizeof *search->batch);
    for (size_t i = 0; i < count && !search->is_found && !search->has_failed; i++) {
        search->current = search->batch[i].link;
        expand(search, search->batch[i].address);
    }
    search->scan->progress("Looking for a path", search->bytes, search->scan->coverage.total);
    return !search->has_failed && inspection_goes_on(search->scan->inspection, search->error);
}

static void forget_search(struct path_search *search) {
    mark_set_clear(&search->reached);
    long_queue_clear(&search->queue);
    search->next = search->bytes = search->seen.count = 0;
}

static bool search_in_breadth(struct path_search *search) {
    for (; search->strength < STRENGTHS; search->strength++) {
        if (search->strength == WEAK_LINKS) /* they were passed over in what has been expanded */
            forget_search(search);
        visit_roots(search->scan->inspection, enqueue_root, search);
        for (uint64_t level_end = 0;
             !search->is_found && !search->has_failed && search->next < search->queue.count;) {
            level_end = search->next < level_end ? level_end : search->queue.count;
            search->has_failed = !expand_batch(search, level_end);
        }
        if (search->is_found || search->has_failed)
            break;
    }
    return !search->has_failed;
}

struct link_search {
    const struct heap_object *holder;
    uint64_t target, offset;
    bool is_found;
};

static bool match_link(void *context, uint64_t target, uint64_t offset) {
    struct link_search *link = context;
    if (target != link->target)
        return true;
    link->is_found = true;
    link->offset = offset;
    return !offset || offset == link->holder->shape->references->referent; /* a field says more */
}

static bool add_link(struct path_search *search, struct referrers *found, uint64_t holder,
                     uint64_t target, struct link_search *previous, bool is_last) {
    struct heap_walk *walk = &search->scan->walk;
    const struct class_shape *previous_shape = found->path.count ? search->object.shape : NULL;
    const struct extent *extent = heap_object_at(search->walker, holder, &search->object);
    struct link_search link = {&search->object, target, 0, false};
    if (!extent)
        return error_set(search->error, ERROR_BAD_DATA, "the heap has changed during the search");
    visit_references(walk, search->walker, extent, &search->object, match_link, &link);
    bool is_alike = search->object.shape == previous_shape && link.offset == previous->offset &&
                    link.offset && previous_shape &&
                    previous_shape->references->kind == HOLDS_FIELDS;
    *previous = link;
    if (!is_last && found->path.count >= MAX_PATH_LINKS) {
        found->links_left_out++;
        return true;
    }
    if (!is_last && is_alike) {
        found->path.items[found->path.count - 1].repeats++;
        return true;
    }
    struct object_link described =
        link.is_found
            ? describe_link(walk, &search->object, link.offset)
            : (struct object_link){reference_value(walk->view, holder), .kind = LINK_CLASS};
    return ARRAY_APPEND(&found->path, &described, 1) || error_no_memory(search->error);
}

/* A sure root is better than any other for the same object. */
static bool match_root(void *context, const struct heap_root *root) {
    struct path_search *search = context;
    if (!is_allowed(search, root) ||
        heap_map_address(&search->scan->walk.map, root->object) != search->wanted_root)
        return true;
    search->root = *root;
    return root->is_guess || root->kind == ROOT_WEAK;
}

static bool retrace(struct path_search *search, struct referrers *found) {
    struct queued_object item, holder;
    struct link_search previous = {0};
    if (!long_queue_get(&search->queue, search->queue.count - 1, 1, &item, search->error))
        return false;
    for (; item.link != FROM_ROOT; item = holder)
        if (!long_queue_get(&search->queue, item.link, 1, &holder, search->error) ||
            !add_link(search, found, holder.address, item.address, &previous,
                      holder.link == FROM_ROOT) ||
            !inspection_goes_on(search->scan->inspection, search->error))
            return false;
    search->wanted_root = item.address;
    visit_roots(search->scan->inspection, match_root, search);
    found->path_root = search->root;
    found->has_path = true;
    return true;
}

bool find_root_path(struct jvm_graph *scan, struct referrers *found, struct error *error) {
    AUTO_FREE struct path_search *search = calloc(1, sizeof *search);
    if (!search)
        return error_no_memory(error);
    search->scan = scan;
    search->error = error;
    search->goal = found->object.bits;
    search->walker = heap_walker_create(&scan->walk);
    bool succeeded = (search->walker || error_no_memory(error)) && search_in_breadth(search) &&
                     (!search->is_found || retrace(search, found));
    forget_search(search);
    free(search->seen.items);
    heap_walker_destroy(search->walker);
    return succeeded;
}

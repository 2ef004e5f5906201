#include "graph/jvm/object_finder.h"

#include "graph/jvm/heap_walker.h"
#include "hotspot/objects/objects.h"

/*
 * Limits for a live JVM. After the first, only short walks and guesses are made, until the second.
 * They count work and not time, so that a busy machine gives the same answers.
 */
#define EFFORT_FOR_LONG_WALKS 4000000
#define EFFORT_IN_ALL 5000000
#define SHORT_WALK_STEPS 1024

#define GUESS_DISTANCE (256 * KIB) /* the largest object in a small page of ZGC */

#define COLLECTING "a collection is moving the objects"
#define TOO_FAR "too far from a known object boundary to tell quickly"
#define FREE_SPACE "free space"

struct search {
    struct view *view;
    bool only_guesses;
    struct heap_walk walk;
    struct heap_walker *walker;
    uint64_t boundary; /* how far the last walk came in the walker's extent */
};

static struct found_object nothing(const char *reason) {
    return (struct found_object){.reason = reason};
}

static bool is_past(const struct search *search, uint64_t effort) {
    return search->view->memory.target->can.run && search->walker->effort > effort;
}

/* A stale or imitated header seldom has a size that leads to another header. */
static bool leads_on(struct search *search, struct heap_block block) {
    const struct extent *extent = search->walker->extent;
    if (block.end == extent->range.end)
        return !extent->is_growing;
    return heap_block_at(search->walker, block.end).kind != BLOCK_NO_HEADER;
}

static struct found_object object_in(uint64_t begin, struct heap_block block, bool is_guess) {
    return (struct found_object){begin, block.size, block.class->base.id, .is_guess = is_guess};
}

static bool may_be_mark(const struct search *search, const uint8_t *head) {
    uint64_t mark;
    memcpy(&mark, head, sizeof mark);
    return (mark & MARK_STATE_MASK) != MARK_FORWARDED && has_bits_of_mark(search->view, mark);
}

/* The nearest plausible object that reaches over the address. None begins below `floor`. */
static struct found_object guess(struct search *search, uint64_t floor, uint64_t address,
                                 const char *reason) {
    const struct extent *extent = search->walker->extent;
    uint64_t step = search->walk.alignment;
    floor = MAX(floor, address - MIN(address, GUESS_DISTANCE));
    for (uint64_t at = align_down(address, step); at >= floor && at <= address; at -= step) {
        if (is_past(search, EFFORT_IN_ALL))
            return nothing(TOO_FAR);
        /* The window reaches forwards, so it is moved well back. */
        uint64_t back = MAX(align_down(at, WINDOW_BYTES / 4), floor);
        const uint8_t *bytes = heap_bytes(search->walker, back, at - back + WORD);
        if (!bytes)
            break;
        if (!may_be_mark(search, bytes + (at - back)))
            continue;
        struct heap_block block = heap_block_at(search->walker, at);
        if (block.kind == BLOCK_OBJECT && at + block.size > address &&
            (at == address || block.end == extent->range.end || leads_on(search, block)))
            return object_in(at, block, true);
    }
    return nothing(reason);
}

static struct found_object walk_to(struct search *search, uint64_t address) {
    const struct extent *extent = search->walker->extent;
    bool has_holes = extent->kind == EXTENT_WITH_HOLES;
    struct heap_block block;
    for (uint64_t steps = 1;; steps++, search->boundary = block.end) {
        block = heap_block_at(search->walker, search->boundary);
        if (block.kind >= BLOCK_UNREADABLE || block.end > address)
            break;
        if (is_past(search, steps < SHORT_WALK_STEPS ? EFFORT_IN_ALL : EFFORT_FOR_LONG_WALKS))
            return guess(search, search->boundary, address, TOO_FAR);
    }
    if (block.kind == BLOCK_UNREADABLE)
        return guess(search, search->boundary, address,
                     search->view->memory.target->can.read_all_memory ? "unreadable"
                                                                      : "not dumped");
    if (block.kind == BLOCK_NO_HEADER)
        return guess(search, extent->range.begin, address,
                     "no object's header can be found for it");
    if (block.kind == BLOCK_DEAD && !has_holes)
        return nothing("among dead objects");
    if (block.kind != BLOCK_OBJECT || address >= search->boundary + block.size)
        return has_holes ? guess(search, extent->range.begin, address, FREE_SPACE)
                         : nothing(FREE_SPACE);
    bool is_sure = leads_on(search, block);
    struct found_object walked = object_in(search->boundary, block, has_holes || !is_sure);
    if (is_sure || !has_holes)
        return walked;
    struct found_object nearer = guess(search, search->boundary, address, NULL);
    return nearer.address ? nearer : walked;
}

static struct found_object find_object(struct search *search, uint64_t asked) {
    struct view *view = search->view;
    uint64_t address = heap_map_address(&search->walk.map, asked);
    const struct extent *extent = extent_at(&search->walk.map, address);
    if (!is_in_heap(view, asked))
        return nothing("outside the Java heap");
    if (!extent)
        return nothing(FREE_SPACE);
    if (extent->kind == EXTENT_UNUSED_TLAB)
        return nothing("the unused part of a thread's allocation buffer");
    if (extent->kind == EXTENT_MOVING)
        return nothing(COLLECTING);
    if (is_past(search, EFFORT_IN_ALL))
        return nothing("there was no time left to look for its object");
    uint64_t known = boundary_before(view, &search->walk.map, extent, address);
    if (extent != search->walker->extent || search->boundary > address || search->boundary < known)
        search->boundary = known;
    search->walker->extent = extent;
    struct found_object found =
        search->only_guesses
            ? guess(search, extent->range.begin, address, "no object's header can be found for it")
            : walk_to(search, address);
    if (found.address)
        found.address += asked - address;
    return found;
}

static const struct found_object *find_all(struct view *view, const uint64_t *addresses,
                                           size_t count, bool only_guesses) {
    struct found_object *found = arena_array(view->arena, MAX(count, 1), sizeof *found);
    if (!found || !count)
        return found;
    struct search search = {view, .only_guesses = only_guesses};
    struct error error;
    const char *obstacle = view->is_collecting ? COLLECTING : NULL;
    if (!obstacle && !heap_walk_begin(&search.walk, view, &error))
        obstacle = "the collector's records of the heap cannot be read";
    search.walker = obstacle ? NULL : heap_walker_create(&search.walk);
    if (!obstacle && !search.walker)
        found = NULL;
    for (size_t i = 0; found && i < count; i++)
        found[i] = obstacle ? nothing(obstacle) : find_object(&search, addresses[i]);
    heap_walker_destroy(search.walker);
    heap_walk_end(&search.walk);
    return found;
}

const struct found_object *find_objects(struct view *view, const uint64_t *addresses,
                                        size_t count) {
    return find_all(view, addresses, count, false);
}

const struct found_object *find_object_quickly(struct view *view, uint64_t address) {
    return find_all(view, &address, 1, view->memory.target->can.run);
}

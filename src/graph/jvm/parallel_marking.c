/*
 * One worker at a time owns a block of marks, and only it sets them, so the many references within
 * a block need no atomic instruction. One to another block sets a pending bit there, and queues it.
 */
#include "graph/jvm/parallel_marking.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "graph/jvm/edges.h"
#include "graph/jvm/jvm_graph.h"
#include "graph/jvm/object_heads.h"

#define BLOCK_PLACES (MARK_BLOCK_BYTES / WORD)
#define WORDS_PER_GROUP (MARK_BLOCK_WORDS / 64)
#define PREFETCH_DISTANCE 8
#define CACHE_LINE 64
#define LINES_BEFORE 3
#define LINES_AFTER 2
/* A list that winds through the heap keeps one worker busy, and must not wake another at each hop.
 */
#define QUEUE_WORTH_WAKING 8
#define BYTES_PER_REPORT (4 * MIB)

struct region {
    uint64_t begin;
    uint64_t *marks, *pending;
    _Atomic uint64_t groups; /* a bit for each few words of `pending` that may have any set */
    atomic_bool is_taken;    /* it is in the queue, or a worker owns it */
    struct region *next;
};

struct marking {
    struct jvm_graph *graph;
    struct first_round round; /* its starts become the pending bits */
    pthread_t caller;
    struct error *error; /* of the first worker to fail */
    bool is_direct;      /* the heap is in our own address space */
    atomic_bool has_failed;
    _Atomic uint64_t bytes, lost;

    pthread_mutex_t lock; /* over the rest, and the sets' blocks */
    pthread_cond_t has_news;
    struct address_map regions;
    struct region *first, *last;
    size_t queued, busy;
};

struct worker {
    struct marking *marking;
    struct heap_walker *walker;
    uint64_t begin, *marks; /* of the region that it owns */
    struct span direct;     /* where it last found an object, within one extent */
    uint64_t bytes, lost;
    size_t depth;
    uint16_t stack[BLOCK_PLACES]; /* marked there, and not yet scanned */
    struct address_map regions;   /* those that it has met, to be read without the lock */
    struct known_region {
        uint64_t begin;
        struct region *region;
    } recent[4096];
    const struct edge_map *marked_classes[1024];
};

static void fail(struct marking *marking, const struct error *error) {
    if (!atomic_exchange(&marking->has_failed, true))
        *marking->error = *error;
}

/* NULL, with the marking failed, if there is no room. */
static struct region *shared_region(struct marking *marking, uint64_t begin) {
    pthread_mutex_lock(&marking->lock);
    struct region *region = address_map_get(&marking->regions, begin);
    if (!region) {
        struct mark_block *marks = mark_set_block(marking->round.marks, begin),
                          *pending = mark_set_block(marking->round.starts, begin);
        region = marks && pending ? arena_alloc(&marking->regions.arena, sizeof *region) : NULL;
        if (region)
            *region = (struct region){begin, marks->bits, .pending = pending->bits};
        region = address_map_put(&marking->regions, begin, region) ? region : NULL;
    }
    pthread_mutex_unlock(&marking->lock);
    struct error error;
    if (!region && !no_room_for_marks(&error))
        fail(marking, &error);
    return region;
}

static struct region *region_at(struct worker *worker, uint64_t address) {
    uint64_t begin = align_down(address, MARK_BLOCK_BYTES);
    struct known_region *recent =
        &worker->recent[address / MARK_BLOCK_BYTES % COUNT_OF(worker->recent)];
    if (recent->region && recent->begin == begin)
        return recent->region;
    struct region *region = address_map_get(&worker->regions, begin);
    if (!region && extent_at(&worker->walker->walk->map, address))
        address_map_put(&worker->regions, begin, region = shared_region(worker->marking, begin));
    *recent = (struct known_region){begin, region};
    return region;
}

static void offer(struct marking *marking, struct region *region, uint64_t groups) {
    region->groups |= groups;
    if (region->is_taken || atomic_exchange(&region->is_taken, true))
        return;
    pthread_mutex_lock(&marking->lock);
    region->next = NULL;
    *(marking->queued++ ? &marking->last->next : &marking->first) = region;
    marking->last = region;
    if (marking->queued >= QUEUE_WORTH_WAKING)
        pthread_cond_signal(&marking->has_news);
    pthread_mutex_unlock(&marking->lock);
}

static void mark_elsewhere(struct worker *worker, uint64_t address) {
    struct region *region = address % WORD ? NULL : region_at(worker, address);
    size_t index = address % MARK_BLOCK_BYTES / WORD / 64;
    uint64_t bit = (uint64_t)1 << address / WORD % 64;
    if (!region)
        worker->lost++;
    else if (!(__atomic_load_n(&region->marks[index], __ATOMIC_RELAXED) & bit) &&
             !__atomic_fetch_or(&region->pending[index], bit, __ATOMIC_SEQ_CST))
        offer(worker->marking, region, (uint64_t)1 << index / WORDS_PER_GROUP);
}

static inline void mark(struct worker *worker, uint64_t address) {
    uint64_t offset = address - worker->begin;
    if (offset & ~(uint64_t)(MARK_BLOCK_BYTES - WORD)) {
        if (address)
            mark_elsewhere(worker, address);
        return;
    }
    uint64_t *word = &worker->marks[offset / WORD / 64], bit = (uint64_t)1 << offset / WORD % 64;
    if (*word & bit)
        return;
    __atomic_store_n(word, *word | bit, __ATOMIC_RELAXED);
    worker->stack[worker->depth++] = (uint16_t)(offset / WORD);
}

static void put_aside(struct worker *worker, struct edge edge) {
    struct marking *marking = worker->marking;
    if (edge.target % WORD || !region_at(worker, edge.target)) {
        worker->lost += edge.target != 0;
        return;
    }
    pthread_mutex_lock(&marking->lock);
    struct mark_block *block =
        mark_set_block(&marking->round.put_aside[edge.strength], edge.target);
    if (block)
        change_mark(block->bits, edge.target, true);
    pthread_mutex_unlock(&marking->lock);
    struct error error;
    if (!block && !no_room_for_marks(&error))
        fail(marking, &error);
}

static void mark_edges(void *context, const struct edge *edges, size_t count) {
    struct worker *worker = context;
    const struct first_round *round = &worker->marking->round;
    for (size_t i = 0; i < count; i++)
        if (edges[i].strength <= round->followed)
            mark(worker, edges[i].target);
        else if (edges[i].strength <= round->weakest)
            put_aside(worker, edges[i]);
}

/* Any object at all, by the graph's own means. */
static void scan_slowly(struct worker *worker, uint64_t address) {
    struct heap_walker *walker = worker->walker;
    struct graph_object object;
    if (!heap_object_at(walker, address, &object)) {
        uint64_t *word = &worker->marks[address % MARK_BLOCK_BYTES / WORD / 64];
        __atomic_store_n(word, *word & ~((uint64_t)1 << address / WORD % 64), __ATOMIC_RELAXED);
        worker->lost++;
        return;
    }
    worker->bytes += object.size;
    visit_object_edges(walker, &object, mark_edges, worker);
}

/* What can be read where it lies, of the extent that has the address. It may be nothing. */
static struct span direct_part(struct heap_walker *walker, uint64_t address) {
    const struct extent *extent = extent_at(&walker->walk->map, address);
    if (!extent || extent->kind == EXTENT_UNUSED_TLAB || !heap_direct_bytes(walker, address, 1))
        return (struct span){0};
    const struct span *run = &walker->direct;
    uint64_t begin = MAX(run->address, extent->range.begin),
             size = MIN(run->address + run->done, extent->range.end) - begin;
    return (struct span){begin, (uint8_t *)run->buffer + (begin - run->address), size, size};
}

static inline void find_direct(struct worker *worker, uint64_t address) {
    if (address - worker->direct.address >= worker->direct.done && worker->marking->is_direct)
        worker->direct = direct_part(worker->walker, address);
}

/* False, with nothing done, unless it is a plain instance or an array of a class already met. */
static inline bool scan_quickly(struct worker *worker, uint64_t address) {
    struct heap_walk *walk = worker->walker->walk;
    find_direct(worker, address);
    uint64_t offset = address - worker->direct.address, room = worker->direct.done - offset;
    if (!worker->direct.done || room < OBJECT_HEAD_BYTES)
        return false;
    const uint8_t *head = (const uint8_t *)worker->direct.buffer + offset;
    const struct heap_class *class;
    uint64_t size = size_by_head(worker->walker, head, room, &class);
    const struct edge_map *map = size ? class->edges : NULL;
    if (!map || !(map->is_simple || map->kind == HOLDER_ARRAY) ||
        map->weakest > worker->marking->round.followed)
        return false;
    const struct edge_map **marked =
        &worker->marked_classes[class->base.number % COUNT_OF(worker->marked_classes)];
    if (*marked != map)
        mark(worker, (*marked = map)->mirror);
    worker->bytes += size;
    for (size_t i = 0; i < map->count; i++)
        mark(worker, reference_in(walk, head + map->fields[i].offset));
    if (map->kind == HOLDER_ARRAY) {
        uint64_t slot_size = walk->coding.size;
        uint64_t end = MIN(size, map->first_slot +
                                     load(head + map->count_offset, sizeof(uint32_t)) * slot_size);
        for (uint64_t at = map->first_slot; at + slot_size <= end; at += slot_size)
            mark(worker, reference_in(walk, head + at));
    }
    return true;
}

/* The highest go first, so that the lowest are scanned first. */
static void stack_pending(struct worker *worker, struct region *region, uint64_t groups) {
    for (unsigned group; groups; groups ^= (uint64_t)1 << group) {
        group = 63 - (unsigned)__builtin_clzll(groups);
        for (size_t index = (group + 1) * WORDS_PER_GROUP; index-- > group * WORDS_PER_GROUP;) {
            uint64_t *word = &region->pending[index];
            uint64_t bits = __atomic_load_n(word, __ATOMIC_SEQ_CST)
                                ? __atomic_exchange_n(word, 0, __ATOMIC_SEQ_CST)
                                : 0;
            for (unsigned bit; bits; bits ^= (uint64_t)1 << bit) {
                bit = 63 - (unsigned)__builtin_clzll(bits);
                mark(worker, region->begin + (index * 64 + bit) * WORD);
            }
        }
    }
}

/* Unless it is inlined, GCC takes it to have no effect, and drops it. */
__attribute__((always_inline)) static inline void prefetch(const struct worker *worker,
                                                           uint16_t place) {
    const uint8_t *head =
        (const uint8_t *)((uintptr_t)worker->direct.buffer + worker->begin + // NOLINT
                          (uint64_t)place * WORD - worker->direct.address);
    /* What an object refers to was often allocated just before or after it. */
    for (int line = -LINES_BEFORE; line <= LINES_AFTER; line++)
        __builtin_prefetch(head + (ptrdiff_t)line * CACHE_LINE);
}

static void scan_region(struct worker *worker, struct region *region) {
    worker->begin = region->begin;
    worker->marks = region->marks;
    do {
        stack_pending(worker, region, atomic_exchange(&region->groups, 0));
        if (worker->depth)
            find_direct(worker, worker->begin + (uint64_t)worker->stack[worker->depth - 1] * WORD);
        for (size_t i = 1; i <= MIN(worker->depth, PREFETCH_DISTANCE); i++)
            prefetch(worker, worker->stack[worker->depth - i]);
        for (size_t starts = worker->depth; worker->depth;) {
            uint64_t address = worker->begin + (uint64_t)worker->stack[--worker->depth] * WORD;
            if (worker->depth < starts && (starts = worker->depth) >= PREFETCH_DISTANCE)
                prefetch(worker, worker->stack[starts - PREFETCH_DISTANCE]);
            if (!scan_quickly(worker, address))
                scan_slowly(worker, address);
        }
        region->is_taken = false;
    } while (region->groups && !atomic_exchange(&region->is_taken, true));
}

/* NULL once there will be no more. */
static struct region *take_region(struct marking *marking, bool was_busy) {
    pthread_mutex_lock(&marking->lock);
    marking->busy -= was_busy;
    while (!marking->queued && marking->busy && !marking->has_failed)
        pthread_cond_wait(&marking->has_news, &marking->lock);
    struct region *region = marking->queued && !marking->has_failed ? marking->first : NULL;
    if (region) {
        marking->first = region->next;
        marking->queued--;
        marking->busy++;
    } else {
        pthread_cond_broadcast(&marking->has_news);
    }
    pthread_mutex_unlock(&marking->lock);
    return region;
}

static void report(struct worker *worker) {
    struct marking *marking = worker->marking;
    struct object_graph *graph = &marking->graph->base;
    struct error error;
    uint64_t done = atomic_fetch_add(&marking->bytes, worker->bytes);
    worker->bytes = 0;
    if (!(pthread_equal(pthread_self(), marking->caller)
              ? graph->operations->report_progress(graph, "Following references", done, &error)
              : inspection_goes_on(marking->graph->walk.inspection, &error)))
        fail(marking, &error);
}

static void work(void *context, size_t number, size_t end) {
    struct marking *marking = context;
    AUTO_FREE struct worker *worker = calloc(1, sizeof *worker);
    struct error error;
    (void)end; /* a worker stays until all is done */
    if (!worker) {
        error_no_memory(&error);
        fail(marking, &error);
        return;
    }
    worker->marking = marking;
    worker->walker = marking->graph->walkers[number];
    for (struct region *region = NULL; (region = take_region(marking, region));) {
        scan_region(worker, region);
        if (worker->bytes >= BYTES_PER_REPORT)
            report(worker);
    }
    marking->lost += worker->lost;
    address_map_clear(&worker->regions);
}

bool mark_in_parallel(void *jvm_graph, const struct first_round *round, struct error *error) {
    const struct mark_set *starts = round->starts;
    struct marking marking = {jvm_graph,
                              *round,
                              pthread_self(),
                              error,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .has_news = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < starts->blocks.count && !marking.has_failed; i++) {
        struct region *region = shared_region(&marking, starts->blocks.items[i]->begin);
        if (region)
            offer(&marking, region, UINT64_MAX);
    }
    /* Where the heap has to be read, each worker would fill a cache of its own. */
    const struct heap_map *map = &marking.graph->walk.map;
    for (size_t i = 0; i < map->extents.count && !marking.is_direct; i++)
        marking.is_direct =
            direct_part(marking.graph->walkers[0], map->extents.items[i].range.begin).done;
    share_work(marking.is_direct ? GRAPH_WORKERS : 1, 1, work, &marking);
    marking.graph->base.coverage.lost_references += marking.lost;
    address_map_clear(&marking.regions);
    return !marking.has_failed;
}

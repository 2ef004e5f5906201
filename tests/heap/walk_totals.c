/*
 * walk-totals PID | --core FILE
 *
 * Walks the whole heap on worker threads. Then
 * it asks find_objects and object_size about a sample of the objects, and prints "total NAME N".
 */
#include <inttypes.h>
#include <stdatomic.h>

#include "graph/jvm/heap_walker.h"
#include "graph/jvm/object_finder.h"
#include "hotspot/objects/objects.h"
#include "session/inspection.h"

#define WORKERS 2
#define SAMPLE_EVERY_WORDS 503

struct sample {
    struct range range;
    uint64_t klass;
};

struct totals {
    struct heap_walk walk;
    atomic_size_t next_extent;
    pthread_mutex_t lock; /* for the rest */
    ARRAY_OF(struct sample) samples;
    uint64_t skipped, dead, unused;
};

static void *needed(void *memory) {
    if (!memory)
        abort();
    return memory;
}

static void sample_object(struct totals *totals, uint64_t address, struct heap_block block) {
    if (address / WORD % SAMPLE_EVERY_WORDS < block.size / WORD)
        *(struct sample *)needed(ARRAY_PUSH(&totals->samples)) =
            (struct sample){{address, address + block.size}, block.class->base.id};
}

static void walk_extent(struct totals *totals, struct heap_walker *walker,
                        const struct extent *extent) {
    walker->extent = extent;
    for (uint64_t at = extent->range.begin, next; at < extent->range.end; at = next) {
        struct heap_block block = heap_block_at(walker, at);
        next = block.kind >= BLOCK_UNREADABLE ? extent->range.end : block.end;
        pthread_mutex_lock(&totals->lock);
        if (block.kind == BLOCK_OBJECT)
            sample_object(totals, at, block);
        totals->dead += block.kind == BLOCK_DEAD ? next - at : 0;
        totals->skipped += block.kind >= BLOCK_UNREADABLE ? next - at : 0;
        pthread_mutex_unlock(&totals->lock);
    }
}

static void *work(void *context) {
    struct totals *totals = context;
    const struct heap_map *map = &totals->walk.map;
    struct heap_walker *walker = needed(heap_walker_create(&totals->walk));
    for (size_t i; (i = atomic_fetch_add(&totals->next_extent, 1)) < map->extents.count;)
        if (map->extents.items[i].kind != EXTENT_UNUSED_TLAB)
            walk_extent(totals, walker, &map->extents.items[i]);
    heap_walker_destroy(walker);
    return NULL;
}

static void print_total(const char *name, uint64_t value) {
    printf("total %s %" PRIu64 "\n", name, value);
}

/* Each sample is sought by its first byte and its last. */
static void seek_samples(struct totals *totals, struct view *view) {
    struct sample *samples = totals->samples.items;
    size_t count = 2 * totals->samples.count;
    sort_by_address(samples, totals->samples.count, sizeof *samples);
    AUTO_FREE uint64_t *addresses = needed(calloc(count + 1, WORD));
    for (size_t i = 0; i < count; i++)
        addresses[i] = i % 2 ? samples[i / 2].range.end - 1 : samples[i / 2].range.begin;
    const struct found_object *found = find_objects(view, addresses, count);
    uint64_t wrong = 0, guessed = 0, missed = 0;
    for (size_t i = 0; found && i < count; i++) {
        const struct sample *sample = &samples[i / 2];
        uint64_t begin = sample->range.begin, size = range_size(sample->range);
        missed += !found[i].address;
        guessed += found[i].is_guess;
        wrong += object_size(view, begin) != size ||
                 (found[i].address && (found[i].address != begin || found[i].size != size ||
                                       found[i].klass != sample->klass));
    }
    print_total("sought", found ? count : 0);
    print_total("wrong", wrong);
    print_total("guessed", guessed);
    print_total("missed", missed);
}

static void count_all(struct totals *totals, struct view *view) {
    pthread_t workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        if (pthread_create(&workers[i], NULL, work, totals))
            abort();
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    for (size_t i = 0; i < totals->walk.map.extents.count; i++) {
        const struct extent *extent = &totals->walk.map.extents.items[i];
        totals->unused += extent->kind == EXTENT_UNUSED_TLAB ? range_size(extent->range) : 0;
    }
    print_total("skipped", totals->skipped);
    print_total("dead", totals->dead);
    print_total("unused", totals->unused);
    seek_samples(totals, view);
}

int main(int count, char **arguments) {
    if (count < 2)
        return 2;
    struct debuggee_options options = {.pid = (int)strtol(arguments[1], NULL, 10),
                                       .core.path = arguments[2]};
    struct error error;
    struct inspection inspection = {0};
    struct totals totals = {.lock = PTHREAD_MUTEX_INITIALIZER};
    struct debuggee *debuggee = debuggee_open(&options, &error);
    bool is_ready = debuggee && inspection_begin(&inspection, debuggee, true, &error) &&
                    inspection_can_read_objects(&inspection, &error) &&
                    heap_walk_begin(&totals.walk, inspection.view, &error);
    if (is_ready)
        count_all(&totals, inspection.view);
    else
        (void)fprintf(stderr, "%s\n", error.message);
    free(totals.samples.items);
    heap_walk_end(&totals.walk);
    inspection_end(&inspection);
    debuggee_close(debuggee);
    return !is_ready;
}

/* Where each collector keeps the heap's use, and its counts. */
#include "hotspot/gauges/gauges.h"
#include "hotspot/gc/collectors.h"

#define STALLED_LIST_REACH 24 /* words */
#define SHAPE_ATTEMPTS 8

static void add_space_use(struct gauges *gauges, uint64_t space, struct vm_field bottom,
                          struct vm_field top) {
    gauge_add_field(gauges, GAUGE_HEAP_USED, space, top, 1);
    gauge_add_field(gauges, GAUGE_HEAP_USED, space, bottom, -1);
}

static void add_cms_use(struct gauges *gauges, struct heap_reader *reader) {
    const struct cms_layout *part = cms_layout_of(reader->layout);
    const struct space_layout *bounds = space_layout_of(reader->layout);
    const int64_t free_word = -(int64_t)WORD;
    heap_needs(reader, part->missing);
    uint64_t space = heap_field(reader, old_generation(reader), part->space);
    add_space_use(gauges, space, bounds->bottom, bounds->end);
    gauge_add_field(gauges, GAUGE_HEAP_USED, heap_field(reader, space, part->dictionary),
                    part->dictionary_words, free_word);
    gauge_add_field(gauges, GAUGE_HEAP_USED, space + part->linear_block.place, part->linear_words,
                    free_word);
    for (uint64_t size = 0; size < CMS_FREE_LIST_COUNT; size++)
        gauge_add_field(gauges, GAUGE_HEAP_USED,
                        space + part->lists.place + size * part->list_size.place, part->list_length,
                        free_word * (int64_t)size);
}

/* The survivor spaces change places, so both count. */
static void add_generations(struct gauges *gauges, struct heap_reader *reader) {
    const struct generation_layout *part = generation_layout_of(reader->layout);
    const struct space_layout *bounds = space_layout_of(reader->layout);
    heap_needs(reader, part->missing ?: bounds->missing);
    uint64_t young = heap_field(reader, reader->heap, part->young);
    const struct vm_field spaces[] = {part->eden, part->from, part->to};
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        add_space_use(gauges, heap_field(reader, young, spaces[i]), bounds->bottom, bounds->top);
    if (reader->kind == HEAP_CMS)
        add_cms_use(gauges, reader);
    else
        add_space_use(gauges, heap_field(reader, old_generation(reader), part->tenured),
                      bounds->bottom, bounds->top);
}

static void add_parallel(struct gauges *gauges, struct heap_reader *reader) {
    const struct parallel_layout *part = parallel_layout_of(reader->layout);
    heap_needs(reader, part->missing);
    uint64_t young = heap_field(reader, reader->heap, part->young);
    const struct vm_field spaces[] = {part->eden, part->from, part->to};
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        add_space_use(gauges, heap_field(reader, young, spaces[i]), part->bottom, part->top);
    add_space_use(gauges,
                  heap_field(reader, heap_field(reader, reader->heap, part->old), part->tenured),
                  part->bottom, part->top);
}

static void add_epsilon(struct gauges *gauges, struct heap_reader *reader) {
    const struct space_layout *bounds = space_layout_of(reader->layout);
    add_space_use(gauges,
                  heap_field(reader, reader->heap, epsilon_layout_of(reader->layout)->space),
                  bounds->bottom, bounds->top);
}

static void add_g1(struct gauges *gauges, struct heap_reader *reader) {
    const struct g1_usage_layout *part = g1_usage_layout_of(reader->layout);
    uint64_t owner =
        part->allocator.size ? heap_field(reader, reader->heap, part->allocator) : reader->heap;
    gauge_add_field(gauges, GAUGE_HEAP_USED, owner, part->used, 1);
}

/* CollectedHeap begins with its logs, and then its capacity and use at the last collection. */
static uint64_t use_after_cycle(struct heap_reader *reader) {
    if (!layout_flag_is_on(reader->layout, &reader->view->memory, "LogEvents", true))
        return 0;
    for (uint64_t at = 2 * WORD; at + WORD < reader->layout->field.heap_reserved.place; at += WORD)
        if (heap_word(reader, reader->heap + at) <= range_size(reader->reserved))
            return reader->heap + at + WORD;
    return 0;
}

static void add_shenandoah(struct gauges *gauges, struct heap_reader *reader) {
    const struct shenandoah_usage_layout *part = shenandoah_usage_layout_of(reader->layout);
    uint64_t owner =
        part->usage_owner.size ? heap_field(reader, reader->heap, part->usage_owner) : reader->heap;
    gauge_add_field(gauges, GAUGE_HEAP_USED, owner, part->used, 1);
    gauge_add(gauges, GAUGE_HEAP_AFTER_CYCLE, use_after_cycle(reader), WORD, 1);
}

/* A ZList is a ring of nodes, and then their number (zList.hpp). */
static bool is_z_list(struct target *target, uint64_t address) {
    struct {
        uint64_t next, previous, size;
    } list, first;
    for (int i = 0; i < SHAPE_ATTEMPTS; i++)
        if (target_read(target, address, &list, sizeof list) && list.size <= MAX_THREADS &&
            target_read(target, list.next, &first, 2 * WORD) && first.previous == address)
            return true;
    return false;
}

/* The first list after the allocator's sizes has the threads that wait (zPageAllocator.hpp). */
static void add_z(struct gauges *gauges, struct heap_reader *reader) {
    const struct z_layout *part = running_z_layout(reader->layout);
    struct z_partitions partitions = z_partitions_of(reader);
    for (uint64_t i = 0; i < partitions.count && !reader->failed; i++)
        gauge_add_field(gauges, GAUGE_HEAP_USED, partitions.first + i * Z_PARTITION_STRIDE,
                        part->used, 1);
    uint64_t from =
        partitions.allocator + (part->partitions.size ? part->partitions : part->used).place;
    for (uint64_t at = from + WORD; at < from + STALLED_LIST_REACH * WORD; at += WORD) {
        if (is_z_list(gauges->target, at)) {
            gauge_add(gauges, GAUGE_STALLED_THREADS, at + 2 * WORD, WORD, 1);
            return;
        }
    }
}

static void add_counts(struct gauges *gauges, struct heap_reader *reader) {
    struct vm_field count = reader->layout->field.heap_collections;
    gauge_add_field(gauges, GAUGE_IS_COLLECTING, reader->heap,
                    reader->layout->field.heap_collecting, 1);
    if (reader->kind == HEAP_SHENANDOAH) {
        gauge_add_symbol(gauges, GAUGE_COLLECTIONS, reader->view, "_ZN4GCId8_next_idE");
        return;
    }
    gauge_add_field(gauges, GAUGE_COLLECTIONS, reader->heap, count, 1);
    /* _total_full_collections comes next. ZGC counts its concurrent cycles there. */
    if (reader->kind != HEAP_Z)
        gauge_add_field(gauges, GAUGE_FULL_COLLECTIONS, reader->heap + count.size, count, 1);
}

void locate_heap_gauges(struct gauges *gauges, struct view *view) {
    static void (*const ADD_USE[])(struct gauges *, struct heap_reader *) = {
        [HEAP_SERIAL] = add_generations,    [HEAP_CMS] = add_generations,
        [HEAP_PARALLEL] = add_parallel,     [HEAP_G1] = add_g1,
        [HEAP_SHENANDOAH] = add_shenandoah, [HEAP_Z] = add_z,
        [HEAP_EPSILON] = add_epsilon,
    };
    struct heap_reader reader = heap_reader_open(view);
    if (reader.failed)
        return;
    gauge_add(gauges, GAUGE_HEAP_MAX, layout_flag_address(view->layout, "MaxHeapSize"), WORD, 1);
    add_counts(gauges, &reader);
    size_t count = gauges->terms.count;
    ADD_USE[reader.kind](gauges, &reader);
    if (reader.failed) {
        gauges->terms.count = count;
        gauges->constants[GAUGE_HEAP_USED] = gauges->constants[GAUGE_HEAP_AFTER_CYCLE] =
            gauges->constants[GAUGE_STALLED_THREADS] = GAUGE_UNKNOWN;
    }
}

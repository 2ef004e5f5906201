#include "target/scattered.h"

/* A smaller gap is cheaper to copy than to skip, and has no page that no span touches. */
#define LEAST_SKIPPED_GAP (4 * KIB)
#define SCRATCH_BYTES (128 * KIB)
#define MOST_RUNS 255 /* too few to be shared among threads */

static int compare_addresses(const void *left, const void *right, void *context) {
    const struct span *spans = *(const struct span **)context;
    uint64_t a = spans[*(const uint32_t *)left].address,
             b = spans[*(const uint32_t *)right].address;
    return (a > b) - (a < b);
}

void order_by_address(const struct span *spans, uint32_t *order, size_t count) {
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    if (count)
        qsort_r(order, count, sizeof *order, compare_addresses, (void *)&spans);
}

/* In one call. Returns how many of the first `count` it had room for. */
static size_t read_joined(struct target *target, struct span *spans, const uint32_t *order,
                          size_t count) {
    uint8_t scratch[SCRATCH_BYTES];
    struct span runs[MOST_RUNS];
    size_t taken = 0, run_count = 0, used = 0;
    for (uint64_t end = 0; taken < count; taken++) {
        const struct span *span = &spans[order[taken]];
        bool joins = taken && (span->address < end || span->address - end < LEAST_SKIPPED_GAP);
        uint64_t begin = joins ? end : span->address;
        size_t added = range_size((struct range){begin, span->address + span->size});
        if (added > sizeof scratch - used || (!joins && run_count == MOST_RUNS))
            break;
        if (!joins)
            runs[run_count++] = (struct span){span->address, .buffer = scratch + used};
        runs[run_count - 1].size += added;
        used += added;
        end = begin + added;
    }
    target->operations->read(target, runs, run_count);
    for (size_t i = 0, run = 0; i < taken; i++) {
        struct span *span = &spans[order[i]];
        run += run + 1 < run_count && span->address >= runs[run + 1].address;
        span->done =
            span_read(&runs[run], span->address, span->buffer, span->size) ? span->size : 0;
    }
    return taken;
}

void read_scattered(struct target *target, struct span *spans, const uint32_t *order,
                    size_t count) {
    for (size_t done = 0; done < count;)
        done += read_joined(target, spans, order + done, count - done);
}

bool gathering_read(struct gathering *gathering, struct target *target) {
    struct span *spans = gathering->spans.items;
    size_t count = gathering->spans.count;
    bool is_ordered = gathering->order.count == count;
    if (!ARRAY_REACH(&gathering->order, count))
        return false;
    uint32_t *order = gathering->order.items;
    gathering->order.count = count;
    for (size_t i = 1; is_ordered && i < count; i++)
        is_ordered = spans[order[i - 1]].address <= spans[order[i]].address;
    if (!is_ordered)
        order_by_address(spans, order, count);
    read_scattered(target, spans, order, count);
    return true;
}

void gathering_clear(struct gathering *gathering) {
    free(gathering->spans.items);
    free(gathering->order.items);
    *gathering = (struct gathering){0};
}

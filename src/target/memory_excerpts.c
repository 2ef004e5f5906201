#include "target/memory_excerpts.h"

#include <sched.h>

#include "base/large_block.h"
#include "base/thread_control.h"
#include "target/scattered.h"

#define MAX_EXCERPTS (2 * MIB)
#define MAX_BYTES (256 * MIB)
#define LOOKAHEAD 8
#define BATCH 256
#define LEAST_BATCHES_FOR_HELPER 16
#define CACHE_LINE_BYTES 64

enum batch_state { BATCH_UNREAD, BATCH_CLAIMED, BATCH_READ };

static bool is_in_block(const struct excerpts *excerpts, size_t number, uint64_t block) {
    return number && number <= excerpts->spans.count &&
           excerpts->spans.items[number - 1].address / EXCERPT_BLOCK_BYTES == block;
}

/* 0 if there is none. A job mostly keeps the order of its dry run, which saves the table. */
static size_t number_near(struct excerpts *excerpts, uint64_t address) {
    uint64_t block = address / EXCERPT_BLOCK_BYTES;
    uint32_t *recent = &excerpts->recent[block % COUNT_OF(excerpts->recent)];
    if (is_in_block(excerpts, *recent, block))
        return *recent;
    size_t number = excerpts->furthest + 1;
    while (number <= excerpts->furthest + LOOKAHEAD && !is_in_block(excerpts, number, block))
        number++;
    if (!is_in_block(excerpts, number, block))
        number = (uintptr_t)address_map_get(&excerpts->by_block, block);
    if (number) {
        excerpts->furthest = number;
        *recent = (uint32_t)number;
    }
    return number;
}

static size_t add_excerpt(struct excerpts *excerpts, uint64_t address) {
    size_t number = excerpts->spans.count + 1;
    return number <= MAX_EXCERPTS &&
                   ARRAY_APPEND(&excerpts->spans, &(struct span){.address = address}, 1) &&
                   address_map_put(&excerpts->by_block, address / EXCERPT_BLOCK_BYTES,
                                   (const void *)number)
               ? number
               : 0;
}

struct range excerpts_note(struct excerpts *excerpts, uint64_t address, size_t size) {
    /* The rest of a line costs little to copy, and saves noting the neighbouring fields. */
    struct range noted = {align_down(address, CACHE_LINE_BYTES),
                          align_up(address + size, CACHE_LINE_BYTES)};
    size_t number = excerpts->size < MAX_BYTES
                        ? number_near(excerpts, address) ?: add_excerpt(excerpts, noted.begin)
                        : 0;
    if (!number)
        return noted;
    struct span *span = &excerpts->spans.items[number - 1];
    noted =
        (struct range){MIN(span->address, noted.begin), MAX(span->address + span->size, noted.end)};
    excerpts->size += range_size(noted) - span->size;
    *span = (struct span){noted.begin, .size = range_size(noted)};
    return noted;
}

static size_t batch_count(const struct excerpts *excerpts) {
    return (excerpts->spans.count + BATCH - 1) / BATCH;
}

static size_t batch_size(const struct excerpts *excerpts, size_t batch) {
    return MIN(BATCH, excerpts->spans.count - batch * BATCH);
}

void excerpts_allocate(struct excerpts *excerpts) {
    excerpts->bytes = excerpts->size ? large_block_alloc(excerpts->size) : NULL;
    excerpts->batch_states = calloc(batch_count(excerpts) + 1, sizeof *excerpts->batch_states);
    excerpts->order = calloc(excerpts->spans.count + 1, sizeof *excerpts->order);
    if (!excerpts->bytes || !excerpts->batch_states || !excerpts->order) {
        excerpts_clear(excerpts);
        return;
    }
    for (size_t batch = 0; batch < batch_count(excerpts); batch++)
        order_by_address(excerpts->spans.items + batch * BATCH, excerpts->order + batch * BATCH,
                         batch_size(excerpts, batch));
    uint8_t *next = memset(excerpts->bytes, 0, excerpts->size);
    for (size_t i = 0; i < excerpts->spans.count; i++) {
        excerpts->spans.items[i].buffer = next;
        next += excerpts->spans.items[i].size;
    }
}

/* Unless another thread has claimed it. */
static void read_batch(struct excerpts *excerpts, size_t batch) {
    uint8_t expected = BATCH_UNREAD;
    if (!atomic_compare_exchange_strong(&excerpts->batch_states[batch], &expected, BATCH_CLAIMED))
        return;
    read_scattered(excerpts->target, excerpts->spans.items + batch * BATCH,
                   excerpts->order + batch * BATCH, batch_size(excerpts, batch));
    excerpts->batch_states[batch] = BATCH_READ;
}

static bool read_next_batch(struct excerpts *excerpts) {
    size_t batch = excerpts->next_batch++;
    if (batch < batch_count(excerpts))
        read_batch(excerpts, batch);
    return batch < batch_count(excerpts);
}

static void *read_ahead(void *excerpts) {
    while (read_next_batch(excerpts))
        continue;
    return NULL;
}

void excerpts_begin_reading(struct excerpts *excerpts, struct target *target) {
    excerpts_end_reading(excerpts);
    for (size_t i = 0; i < batch_count(excerpts); i++)
        excerpts->batch_states[i] = BATCH_UNREAD;
    excerpts->target = target;
    excerpts->next_batch = excerpts->furthest = 0;
    excerpts->has_helper = batch_count(excerpts) >= LEAST_BATCHES_FOR_HELPER &&
                           start_quiet_thread(&excerpts->helper, read_ahead, excerpts) == 0;
}

void excerpts_end_reading(struct excerpts *excerpts) {
    excerpts->next_batch = batch_count(excerpts);
    if (excerpts->has_helper)
        pthread_join(excerpts->helper, NULL);
    excerpts->has_helper = false;
}

const struct span *excerpt_near(struct excerpts *excerpts, uint64_t address) {
    size_t number = number_near(excerpts, address);
    if (!number)
        return NULL;
    size_t batch = (number - 1) / BATCH;
    if (excerpts->batch_states[batch] == BATCH_UNREAD)
        read_batch(excerpts, batch);
    while (excerpts->batch_states[batch] != BATCH_READ)
        if (!read_next_batch(excerpts))
            sched_yield();
    if (number + LOOKAHEAD < excerpts->spans.count) {
        const struct span *soon = &excerpts->spans.items[number + LOOKAHEAD];
        for (size_t offset = 0; offset < soon->size; offset += CACHE_LINE_BYTES)
            __builtin_prefetch((const uint8_t *)soon->buffer + offset);
    }
    return &excerpts->spans.items[number - 1];
}

void excerpts_clear(struct excerpts *excerpts) {
    excerpts_end_reading(excerpts);
    large_block_free(excerpts->bytes, excerpts->size);
    free((void *)excerpts->batch_states);
    free(excerpts->order);
    free(excerpts->spans.items);
    address_map_clear(&excerpts->by_block);
    *excerpts = (struct excerpts){0};
}

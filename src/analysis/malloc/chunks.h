/* Stepping from one chunk to the next, with each header checked against its neighbour's. */
#pragma once

#include "analysis/malloc/map.h"

#define CHUNK_HEADER ((uint64_t)16)
#define LEAST_CHUNK ((uint64_t)32)

enum { PREV_INUSE = 1, IS_MMAPPED = 2, NON_MAIN_ARENA = 4, NEVER_SET = 8 };

struct chunk_header {
    uint64_t prev_size, size;
};

static inline uint64_t chunk_size(uint64_t word) {
    return align_down(word, CHUNK_HEADER);
}

enum chunk_state {
    CHUNK_USED,
    CHUNK_FREE,
    CHUNK_TOP,
    CHUNK_FENCE,      /* it ends a heap, or a stretch of the main arena */
    CHUNK_UNREADABLE, /* its header or the next is not resident */
    CHUNK_BAD,        /* damaged, or changed while it was read */
};

struct chunk_cursor {
    struct window *window;
    const struct segment *segment;
    uint64_t at, end;
    uint64_t word;              /* the size word at `at`, or 0 if that is yet to be read */
    uint64_t previous;          /* 0 if unknown */
    struct malloc_damage fault; /* after CHUNK_BAD */
    uint64_t fault_address;     /* of its word */
};

static inline struct chunk_cursor cursor_at(struct window *window, const struct segment *segment,
                                            uint64_t at) {
    return (struct chunk_cursor){window, segment, at, .end = segment->chunks.end};
}

/* Reads anew where the segment ends, and forgets what was read before. */
void cursor_refresh(struct chunk_cursor *cursor);

/* glibc ends a heap with a size of 0, and a stretch of the main arena with two sizes of 16. */
static inline bool is_fence(const struct chunk_cursor *cursor, uint64_t at, uint64_t size) {
    if (cursor->segment->arena)
        return cursor->end - at == size + CHUNK_HEADER;
    return size == CHUNK_HEADER && align_up(at + 1, LEAST_PAGE) - at <= 3 * CHUNK_HEADER;
}

static inline bool is_size_word(const struct chunk_cursor *cursor, uint64_t at, uint64_t word) {
    uint64_t size = chunk_size(word);
    return !(word & (IS_MMAPPED | NEVER_SET | (cursor->segment->arena ? 0 : NON_MAIN_ARENA))) &&
           size <= cursor->end - at && (size >= LEAST_CHUNK || is_fence(cursor, at, size));
}

enum chunk_field { FIELD_PREV_SIZE, FIELD_SIZE, FIELD_FORWARD, FIELD_BACK };

enum chunk_state note_fault(struct chunk_cursor *cursor, uint64_t chunk, uint64_t previous,
                            enum chunk_field field, uint64_t word);

/* Checks the links of a free chunk, which a write after `free` would have overwritten. */
enum chunk_state check_links(struct chunk_cursor *cursor);

/* Says what the chunk at `at` is, which must be below `end`. Moves on unless it cannot say. */
static inline __attribute__((always_inline)) enum chunk_state
step_chunk(struct chunk_cursor *cursor) {
    uint64_t at = cursor->at;
    struct chunk_header header;
    if (!cursor->word) {
        if (!window_read(cursor->window, at, &header, sizeof header))
            return CHUNK_UNREADABLE;
        if (!is_size_word(cursor, at, header.size))
            return note_fault(cursor, at, cursor->previous, FIELD_SIZE, header.size);
        cursor->word = header.size;
    }
    uint64_t size = chunk_size(cursor->word), next = at + size;
    bool is_main = !cursor->segment->arena;
    if (size < LEAST_CHUNK || next == cursor->end) {
        cursor->at = size < LEAST_CHUNK && is_main ? align_up(at + 1, LEAST_PAGE) : cursor->end;
        cursor->word = cursor->previous = 0;
        return size < LEAST_CHUNK ? CHUNK_FENCE : CHUNK_TOP;
    }
    if (!window_read(cursor->window, next, &header, sizeof header))
        return CHUNK_UNREADABLE;
    if (!is_size_word(cursor, next, header.size))
        return note_fault(cursor, next, at, FIELD_SIZE, header.size);
    bool is_used = header.size & PREV_INUSE;
    if (!is_used && header.prev_size != size)
        return note_fault(cursor, next, at, FIELD_PREV_SIZE, header.prev_size);
    if (!is_used && check_links(cursor) == CHUNK_BAD)
        return CHUNK_BAD;
    if (is_used && !is_main && !(cursor->word & NON_MAIN_ARENA) && chunk_size(header.size))
        return note_fault(cursor, at, cursor->previous, FIELD_SIZE, cursor->word);
    cursor->previous = at;
    cursor->at = next;
    cursor->word = header.size;
    return is_used ? CHUNK_USED : CHUNK_FREE;
}

/* Steps until it is beyond `address`, passes a fence, or cannot go on. Returns the last state. */
enum chunk_state skim_chunks(struct chunk_cursor *cursor, uint64_t address);

/*
 * Moves to the first place in the range where several good chunks follow each other, or else to
 * the range's end. Each place that it tries takes one from `tries`.
 */
void find_chunks(struct chunk_cursor *cursor, struct range range, unsigned *tries);

/* Whether the words that made the fault are still there. */
bool fault_stands(struct chunk_cursor *cursor);

/* Makes a fault the arena's damage, if walks from the segment's start keep ending in it. */
void judge_fault(struct malloc_reading *reading, struct chunk_cursor fault);

/*
 * Where glibc's malloc keeps its chunks, and the steps that fill in the report. The structures are
 * those of glibc's malloc/malloc.c and malloc/arena.c, and are told apart by their shape.
 */
#pragma once

#include "analysis/malloc/malloc_report.h"
#include "analysis/malloc/tallies.h"
#include "analysis/malloc/window.h"

/* Chunks that lie end to end: a heap, or a stretch of the main arena. */
struct segment {
    struct range range;    /* all of its pages */
    struct range chunks;   /* as it was found; its end may move */
    size_t arena;          /* 0 is the main one */
    uint64_t size_address; /* of the word that has its size from `range.begin`; 0 if it is fixed */
};

struct mapped_chunk {
    struct range range;
    uint64_t chunk; /* memalign puts it further in */
};

struct malloc_map {
    struct target *target;
    const struct residency *residency;
    ARENA_LIST(struct segment) segments;    /* sorted */
    ARENA_LIST(struct mapped_chunk) mapped; /* sorted */
};

struct thread_cache {
    uint64_t entries;
    unsigned bins;
};

typedef ARRAY_OF(struct thread_cache) thread_caches;

struct malloc_reading {
    const struct malloc_request *request;
    struct malloc_report *report;
    struct malloc_map *map;
    struct arena *arena;
    struct window window;

    uint64_t top_offset, system_mem_offset; /* in malloc_state */
    uint64_t sbrk_base;
    uint64_t main_unfound; /* the bytes of the main arena that no segment has yet */
    thread_caches caches;
    struct tallies *tallies; /* for each arena */
    bool out_of_memory;
};

#define READING_APPEND(reading, list, item)                                                        \
    (ARENA_APPEND((reading)->arena, list, item) || !((reading)->out_of_memory = true))

/* Less is not worth a warning, since a running JVM changes under any walk. */
#define LEAST_GAP MIB

void add_gap(struct malloc_reading *reading, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline struct window window_on(const struct malloc_map *map) {
    return (struct window){.target = map->target, .residency = map->residency};
}

static inline const struct segment *segment_at(const struct malloc_map *map, uint64_t address) {
    return find_containing(map->segments.items, map->segments.count, sizeof(struct segment),
                           address);
}

static inline void add_total(struct chunk_total *sum, struct chunk_total added) {
    sum->count += added.count;
    sum->bytes += added.bytes;
    sum->resident += added.resident;
}

void add_usage(struct malloc_usage *sum, const struct malloc_usage *added);

/* Whether an allocator may have mapped it. */
static inline bool is_anonymous_data(const struct mapping *mapping) {
    return mapping->writable && is_anonymous(mapping);
}

/* The next run of resident variables of a library from `address` on; empty after the last. */
struct range next_variables(const struct malloc_map *map, const struct module *module,
                            uint64_t address);

/* The steps, in their order. The first is false if the library has no arena in use. */
bool find_arenas(struct malloc_reading *reading, struct module *libc);
void find_mapped_chunks(struct malloc_reading *reading);
void walk_segments(struct malloc_reading *reading);
void follow_free_lists(struct malloc_reading *reading);
void choose_groups(struct malloc_reading *reading);
void find_replacement(struct malloc_reading *reading);

/* Whether a chunk in use is a thread's tcache that holds something. */
bool is_thread_cache(struct window *window, const struct malloc_map *map, uint64_t chunk,
                     uint64_t size, struct thread_cache *cache);
#define LEAST_CACHE_SIZE 0x250
#define GREATEST_CACHE_SIZE 0x310

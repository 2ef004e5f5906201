/* What malloc holds. The target may run while it is read, and only its resident pages are read. */
#pragma once

#include "analysis/report/findings.h"
#include "native/modules.h"
#include "target/residency.h"

#define MAX_GROUP_SAMPLES 16
#define COMMONEST_SIZES 3

/* Chunks, with their headers. */
struct chunk_total {
    uint64_t count, bytes, resident;
};

/* A word that most sampled chunks of a group share, and that points into a library. */
struct owner_hint {
    const char *library; /* NULL if there is no hint */
    const char *symbol;  /* NULL if none covers it */
    uint64_t library_offset, field_offset;
    bool is_function;
    unsigned matches; /* among the samples */
};

/* The chunks in use of one size. */
struct chunk_group {
    uint64_t size;
    struct chunk_total total;
    uint64_t samples[MAX_GROUP_SAMPLES]; /* some of them, as malloc returned them */
    unsigned sample_count;
    struct owner_hint hint;
};

struct malloc_damage {
    uint64_t chunk;                   /* the header of the first bad one; 0 if there is none */
    uint64_t previous, previous_size; /* 0 unless the chunk before it is the likely culprit */
    uint64_t word;                    /* the bad value */
    const char *field;                /* which holds that */
    bool was_locked;                  /* so that a thread may have been changing it */
};

struct malloc_usage {
    struct chunk_total used, free;
    struct chunk_total unknown; /* not walked: swapped out, damaged, or another allocator's */
    struct chunk_total fast, tcache, top; /* parts of `free` */
};

struct malloc_arena {
    uint64_t address;
    bool is_main;
    uint64_t heaps, size;
    struct malloc_usage usage;
    struct size_count {
        uint64_t size, count;
    } commonest[COMMONEST_SIZES];
    struct malloc_damage damage;
};

struct malloc_report {
    /* Sorted and disjoint. Their resident bytes are those of `used`, `free` and `unknown`. */
    ARENA_LIST(struct range) ranges;
    struct malloc_usage usage;

    bool has_glibc;                         /* its malloc is in use, and was read */
    ARENA_LIST(struct malloc_arena) arenas; /* the main one first */
    struct chunk_total mapped;              /* chunks with a mapping of their own; part of `used` */
    bool has_own_counts;                    /* malloc's, of those */
    uint64_t own_mapped_count, own_mapped_bytes;
    ARENA_LIST(struct chunk_group) groups; /* the largest, by resident bytes */

    struct size_band {
        struct range sizes; /* from a power of two to the next */
        struct chunk_total total;
    } fullest_band;

    const char *replacement; /* "jemalloc", "tcmalloc" or "mimalloc", if one is loaded */
    const char *replacement_path;
    struct chunk_total replaced; /* its extents; part of `unknown` */

    bool has_missed_some; /* much of its memory is not among the ranges */
    text_list gaps;       /* what is not known and why, each without a full stop */
    struct malloc_map *map;
};

struct malloc_request {
    struct modules *modules;
    const struct residency *residency; /* it must outlive the last question to the report */
    /* Sorted and disjoint: what is known not to be malloc's, such as the Java heap and stacks. */
    const struct range *foreign;
    size_t foreign_count;
    struct arena *arena; /* for the whole report */
};

/* Fails only without memory. A malloc that cannot be read gives an empty report with a gap. */
bool malloc_read(const struct malloc_request *request, struct malloc_report *report,
                 struct error *error);

/* Whether it is in an arena or a mapped chunk, and not in what a replacement has. */
bool is_glibc_memory(const struct malloc_report *report, uint64_t address);

/* Whether so much of a process deserves a finding, and which. */
bool is_notable_share(uint64_t bytes, uint64_t resident, enum severity *severity);

/* Those about damage and fragmentation. `resident` is the process's, and `libjvm` may be NULL. */
void malloc_add_findings(const struct malloc_report *report, uint64_t resident,
                         struct module *libjvm, struct findings *findings);

/* "; a hint: 9 of 12 sampled point to vtable for Row in libdb.so, at offset 0", or "". */
const char *describe_hint(const struct chunk_group *group, struct arena *arena);

/* What Native Memory Tracking has recorded. All sizes are in bytes. The JVM may run. */
#pragma once

#include "hotspot/view.h"

#define NMT_STACK_DEPTH 4

/* Which lines and words this JVM's own report has. Updates of one release differ too. */
struct nmt_dialect {
    bool tells_omissions, splits_total, has_total_peak;
    bool has_malloc_peaks, has_mmap_peaks, counts_chunks;
    bool has_metaspace, has_metaspace_free, has_read_only;
    bool says_threads, says_tag, tags_mmap_sites;
    bool pads_lines;    /* with a space at their ends, as it does before JDK 24 */
    bool map_descends;  /* JDK 21 to 25 report from a copy of their list, which is reversed */
    bool spaces_frames; /* between a pc and its name */
};

struct nmt_counter {
    uint64_t count, size, peak_count, peak_size;
};

struct nmt_mmap {
    uint64_t reserved, committed, peak;
};

enum nmt_role {
    NMT_PLAIN,
    NMT_CLASS,
    NMT_THREAD,
    NMT_THREAD_STACK,
    NMT_TRACKING,
    NMT_SHARED_CLASSES,
    NMT_CHUNK,
    NMT_NONE,
    NMT_ROLE_COUNT
};

struct nmt_category {
    const char *name;
    enum nmt_role role;
    struct nmt_counter malloc, arena; /* arenas are taken out of NMT_CHUNK's malloc */
    struct nmt_mmap mmap;
};

struct nmt_metaspace {
    bool is_known;
    uint64_t reserved, committed, used, free;
};

/* Return addresses, innermost first, and then zeros. */
struct nmt_stack {
    uint64_t pcs[NMT_STACK_DEPTH];
};

struct nmt_site {
    struct nmt_stack stack;
    const struct nmt_category *category; /* NULL where the JVM does not record it */
    struct nmt_counter malloc;           /* one of these two is empty */
    struct nmt_mmap mmap;
};

typedef ARENA_LIST(struct nmt_site) nmt_sites;

struct nmt_commit {
    struct range range;
    struct nmt_stack stack;
};

struct nmt_region {
    struct range range;
    struct nmt_stack stack;
    const struct nmt_category *category;
    ARENA_LIST(struct nmt_commit) commits; /* sorted */
    bool is_marked_whole; /* before JDK 11, only such a one is reported as all committed */
};

typedef ARENA_LIST(struct nmt_region) nmt_regions;

/* Such as the one behind ZGC's heap. The ranges are offsets in it, and all are committed. */
struct nmt_file {
    const char *name;
    nmt_regions regions;
};

struct nmt {
    bool is_detailed;
    struct nmt_dialect dialect;
    struct nmt_category *categories;
    size_t category_count;
    struct nmt_category *by_role[NMT_ROLE_COUNT]; /* only NMT_SHARED_CLASSES may be missing */
    struct nmt_counter malloc;                    /* all of it, with the overhead */
    uint64_t overhead;                            /* of the headers on malloc's blocks */
    uint64_t threads;

    /* The rest is not read by nmt_read_malloc. */
    uint64_t instance_classes, array_classes;
    bool has_classes, has_array_classes, has_read_only, has_files;
    uint64_t read_only; /* of the shared classes */
    struct nmt_metaspace metadata, class_space;
    bool measures_stacks; /* a report counts the resident pages of stacks as committed */
    nmt_regions regions;  /* sorted; also without detail, if it measures stacks */
    ARENA_LIST(struct nmt_file) files;
    nmt_sites malloc_sites;        /* those that hold memory now */
    ARENA_LIST(const char *) gaps; /* what failed a check, and is left out */
};

/* Whether the JVM was started with tracking. That needs no symbols. */
bool nmt_was_requested(struct view *view);

/* These fill in a zeroed one, the first only with counters. ERROR_NOT_FOUND means that it is off.
 */
bool nmt_read_malloc(struct view *view, struct arena *arena, struct nmt *nmt, struct error *error);
bool nmt_read(struct view *view, struct arena *arena, struct nmt *nmt, struct error *error);

uint64_t nmt_region_committed(const struct nmt_region *region);

/* With its arenas, and for the tracker's own category with the overhead. */
uint64_t nmt_category_malloced(const struct nmt *nmt, const struct nmt_category *category);

/* As a report's heading has them: with malloc and arenas, and with stacks under their threads. */
struct nmt_mmap nmt_category_total(const struct nmt *nmt, const struct nmt_category *category);

struct nmt_mmap nmt_mmap_total(const struct nmt *nmt);
struct nmt_mmap nmt_total(const struct nmt *nmt); /* with malloc */

/* Rounded as a report rounds it. */
static inline uint64_t nmt_kilobytes(uint64_t bytes) {
    return (bytes + KIB / 2) / KIB;
}

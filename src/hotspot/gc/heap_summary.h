/* How large the parts of the Java heap are, and how full. */
#pragma once

#include "hotspot/layout/heap_layout.h"
#include "hotspot/view.h"

/* It is full up to `top`. */
struct heap_space {
    struct range range;
    uint64_t top;
};

struct heap_usage {
    uint64_t regions, capacity, used;
};

struct g1_region {
    struct heap_space space;
    uint64_t record;
    enum g1_region_type type;
    bool is_pinned;
};

struct heap_summary {
    enum heap_kind kind;
    struct range reserved;
    bool is_in_flux; /* a collection was under way, so the figures may not add up */

    /* Serial, Parallel and CMS. Epsilon has only `old`. */
    struct heap_space eden, from, to, old;

    /* CMS, whose `old` has free chunks all through it. */
    uint64_t old_free, young_collections, old_collections;

    /* G1, Shenandoah and ZGC. Here the capacity is the greatest that the heap may reach. */
    struct heap_usage whole;
    uint64_t region_size, committed;

    /* G1. Its own counters lag behind the regions. */
    struct heap_usage g1_eden, g1_survivor, g1_old;
    const struct g1_region *regions; /* those that were ever committed, in the view's arena */
    size_t region_count;
};

/* The JVM may run meanwhile. */
bool heap_summary_read(struct view *view, struct heap_summary *summary, struct error *error);

static inline struct heap_usage space_usage(struct heap_space space) {
    return (struct heap_usage){.capacity = range_size(space.range),
                               .used = space.top - space.range.begin};
}

#define MAX_HEAP_SETTINGS 16

struct heap_setting {
    const char *name;
    uint64_t value;
    bool is_size;
};

/* The flags that shape the heap. */
struct heap_settings {
    bool uses_tlabs, uses_parnew;
    uint32_t parallel_threads;
    struct heap_setting items[MAX_HEAP_SETTINGS]; /* those that this JVM has */
    size_t count;
};

struct heap_report {
    struct heap_summary summary;
    struct heap_settings settings;
};

bool heap_settings_read(struct view *view, struct heap_settings *settings, struct error *error);

/* How much of malloc's memory in use is the VM's own, by Native Memory Tracking's counters. */
#pragma once

#include "analysis/malloc/malloc_report.h"
#include "hotspot/view.h"

struct tracked_category {
    const char *name;
    uint64_t bytes; /* as the VM asked for them, with its arenas */
};

struct tracked_malloc {
    ARENA_LIST(struct tracked_category) categories; /* the largest first; none without tracking */
    uint64_t bytes, count;                          /* of them all */
    bool has_untracked;                             /* glibc's malloc was walked */
    bool is_lower_bound;                            /* but not all of it */
    uint64_t untracked; /* what is in use beyond those bytes and their chunks' overhead */
};

/* Fills in a zeroed one. It stays empty if tracking is off, which is no failure. */
bool tracked_malloc_read(struct view *view, const struct malloc_report *malloced,
                         struct arena *arena, struct tracked_malloc *tracked, struct error *error);

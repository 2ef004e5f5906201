/*
 * Reads the unmounted virtual threads while the JVM runs, to tell whether they are worth a stop.
 * A deadlock lasts, so a scan cannot miss it. But only a stop can prove it.
 */
#pragma once

#include "analysis/locks/wait_graph.h"

/* So few can be read in a stop of some milliseconds. */
#define FEW_UNMOUNTED 2000

/* All the virtual threads, as they were found while the JVM ran. */
struct virtual_index {
    struct contained_threads found;
    uint64_t collections; /* their addresses hold until this count changes */
    bool is_sound;
};

/* Zero it first. */
struct virtual_scan {
    struct virtual_index index;
    struct wait_graph graph; /* the threads of the stop, with those that were found */
    struct view view;
    struct walker walker;
};

void scan_clear(struct virtual_scan *scan);

/* Whether they exceed FEW_UNMOUNTED. It takes no longer if they are millions. */
bool has_many_virtual_threads(struct view *view);

/* False if each try was spoilt, as by a collection. The index is then only good for its count. */
bool scan_run(struct virtual_scan *scan, const struct wait_graph *stop);

/* Whether its graph must not be shown as it is. */
bool scan_needs_stop(const struct virtual_scan *scan, const struct wait_graph *stop);

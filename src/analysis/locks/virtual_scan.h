/*
 * Reads the unmounted virtual threads while the JVM runs, to tell whether they are worth a stop.
 * A deadlock lasts, so a survey cannot miss it. But only a stop can prove it.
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
struct survey {
    struct virtual_index index;
    struct scene scene; /* the threads of the stop, with those that were found */
    struct view view;
    struct walker walker;
};

void survey_clear(struct survey *survey);

/* Whether they exceed FEW_UNMOUNTED. It takes no longer if they are millions. */
bool has_many_virtual_threads(struct view *view);

/* False if each try was spoilt, as by a collection. The index is then only good for its count. */
bool survey_take(struct survey *survey, const struct scene *stop);

/* Whether its scene must not be shown as it is. */
bool survey_needs_stop(const struct survey *survey, const struct scene *stop);

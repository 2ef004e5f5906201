/*
 * Reads the unmounted virtual threads while the JVM runs, to tell whether they are worth a stop.
 * A deadlock lasts, so a survey cannot miss it. But only a stop can prove it.
 */
#pragma once

#include "diagnose/scene.h"

/* So few can be read in a stop of some milliseconds. */
#define FEW_UNMOUNTED 2000

/* Zero it first, and free `found.objects.items` when done. */
struct survey {
    struct contained_threads found;
    uint64_t collections; /* their addresses hold until this count changes */
    struct scene scene;   /* the threads of the stop, with those that were found */
};

size_t count_unmounted_threads(struct debuggee *debuggee);

/* False if each try was spoilt, as by a collection. `found` is then only good for its count. */
bool survey_take(struct survey *survey, const struct scene *stop);

/* Whether its scene must not be shown as it is. Call keep_involved_threads first. */
bool survey_needs_stop(const struct survey *survey, const struct scene *stop);

/* Turns a walked stack into a node of the profile. */
#pragma once

#include "sample/profile.h"
#include "stack/lone_walker.h"

/* Set the first two, and zero the rest. */
struct recorder {
    struct profile *profile;
    const struct lone_walker *walker;
    struct address_map frames; /* by site */
    unsigned generation;       /* of those sites */
};

void recorder_deinit(struct recorder *recorder);

/* Both may return NOT_IN_PROFILE. An incomplete stack goes under a mark. */
uint32_t record_stack(struct recorder *recorder, const struct thread_stack *stack);
uint32_t record_mark(struct recorder *recorder, const char *name);

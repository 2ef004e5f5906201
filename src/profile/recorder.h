/* Turns a walked stack into a node of the profile. */
#pragma once

#include "profile/profile.h"
#include "profile/sample_walker.h"

/* Set the first two, and zero the rest. */
struct recorder {
    struct profile *profile;
    const struct sample_walker *walker;
    struct address_map frames; /* by site */
    unsigned generation;       /* of those sites */
};

void recorder_deinit(struct recorder *recorder);

#define NATIVE_MARK "[native code]"
#define KERNEL_MARK "[kernel]"

struct recorded {
    uint32_t node; /* may be NOT_IN_PROFILE */
    bool is_incomplete;
};

/* An incomplete stack goes under a mark. */
struct recorded record_stack(struct recorder *recorder, const struct thread_stack *stack);

/* For one that was walked from its anchor, or has no frames: `top` stands for its native ones. */
struct recorded record_below(struct recorder *recorder, const struct thread_stack *stack,
                             const char *top);

uint32_t record_mark(struct recorder *recorder, const char *name);

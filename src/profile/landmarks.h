/* The frames of a sampled stack that say the most, and what each thread was mostly doing. */
#pragma once

#include "profile/profile.h"

#define FOR_EACH_OUTWARDS(node, profile, leaf)                                                     \
    for (uint32_t(node) = (leaf); (node); (node) = (profile)->nodes.items[node].parent)

static inline bool is_java_frame(const struct profile_frame *frame) {
    return frame->kind <= PROFILE_INLINED;
}

/* Each is a node. */
struct landmarks {
    uint32_t self;
    uint32_t method; /* the innermost that is the application's own, or the nearest to that */
    uint32_t method_callee; /* 0 if it calls no Java method */
    uint32_t start_up;      /* these frames would fill the top of the totals, and say nothing */
};

struct landmarks find_landmarks(const struct profile *profile, uint32_t leaf);

#define MOST_FOCUSED 3

struct focus {
    const struct profile_frame *frame; /* of its line with the most samples */
    uint64_t samples;
};

struct thread_focus {
    uint64_t samples;
    uint64_t loading_samples;           /* in a class loader or a static initialiser */
    struct focus methods[MOST_FOCUSED]; /* the most samples first; unused ones have none */
    struct focus self[MOST_FOCUSED];
};

/* One for each of the profile's threads. NULL without memory. */
const struct thread_focus *focus_threads(const struct profile *profile, struct arena *arena);

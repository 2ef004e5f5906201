/* The tables of a text profile: where its samples are, from the most to the fewest. */
#pragma once

#include "profile/profile.h"

struct rank {
    const char *name;
    uint64_t samples;
    enum profile_kind kind; /* of a frame: how it most often ran */
    enum thread_role role;  /* of a thread */
    const char *callee;     /* of a frame: where most of its samples go, or NULL */
};

struct ranking {
    struct rank *ranks;
    size_t count;
    size_t passing; /* frames that are left out, since they only pass a call on */
};

struct thread_rankings {
    struct ranking threads;
    struct ranking methods; /* the innermost of each stack that is the application's own */
    struct ranking self;    /* in wall mode, the innermost Java frame stands for what it calls */
    struct ranking total;
};

struct profile_rankings {
    uint64_t samples;
    uint64_t idle_samples; /* that are left out, and so in no other figure */
    uint64_t by_kind[PROFILE_KIND_COUNT], by_role[ROLE_COUNT];
    struct thread_rankings application, view;
};

/* The result lies in the arena. False without memory. */
bool rank_profile(const struct profile *profile, bool hides_idle, struct arena *arena,
                  struct profile_rankings *rankings);

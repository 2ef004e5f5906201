/* A thread's registers, and what each points to. */
#pragma once

#include "session/inspection.h"

struct register_value {
    const char *name;
    bool is_known;
    uint64_t value;
    const struct location *location; /* NULL for zero, flags and the like */
};

struct thread_context {
    const struct thread_stack *thread;
    struct register_value registers[MAX_USER_REGISTERS];
    size_t count;
};

/* In the JVM's arena. */
struct thread_contexts {
    struct thread_context *items;
    size_t count;
    struct location *locations; /* of all their registers, so that they can be detailed together */
    size_t location_count;
    bool is_detailed; /* the locations have been given their fleeting details */
};

/* For those of the inspection's threads that `select` passes. False without memory. */
bool read_thread_contexts(struct inspection *inspection,
                          bool (*select)(const struct thread_stack *thread, void *context),
                          void *context, struct thread_contexts *contexts);

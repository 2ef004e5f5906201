/* A thread's registers, and what each points to. */
#pragma once

#include "stack/inspection.h"

struct register_value {
    const char *name;
    bool is_known;
    uint64_t value;
    struct location location; /* LOCATION_UNKNOWN for flags and the like */
};

struct thread_context {
    const struct thread_stack *thread;
    struct register_value registers[MAX_USER_REGISTERS];
    size_t count;
};

/* For one of the inspection's threads. It is in the JVM's arena; NULL without memory. */
const struct thread_context *read_thread_context(struct inspection *inspection,
                                                 const struct thread_stack *thread);

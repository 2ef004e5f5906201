/* Tells a thread that waits for work from one that waits in the course of its work. */
#pragma once

#include "base/address_map.h"
#include "session/thread_role.h"

struct named_frame {
    const char *name;   /* without a symbol, NULL or one that starts with the module's */
    const char *module; /* may be NULL */
    bool is_java;
};

/* `frames` are innermost first. */
bool is_idle_stack(const struct named_frame *frames, size_t count, bool is_complete,
                   enum thread_role role);

/* The same for a thread of a dump. `known` keeps the answers, and must not outlive the dump. */
bool waits_for_work(const struct thread_stack *thread, struct address_map *known);

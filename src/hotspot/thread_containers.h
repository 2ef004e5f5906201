/* Finds virtual threads where the JDK's own thread dump does: in the sets of its containers. */
#pragma once

#include "hotspot/threads.h"

#define MAX_VIRTUAL_THREADS 5000000

struct contained_threads {
    ARRAY_OF(uint64_t) objects; /* ascending, and each once. Some may be platform threads */
    bool is_untracked;          /* the JVM keeps no set of those that were started directly */
    bool is_damaged;
};

/* `platform` may own scopes of threads. Free `objects.items` when done. */
struct contained_threads contained_threads_find(struct jvm *jvm,
                                                const struct java_threads *platform);

/* The compiled methods that have a frame on some thread's stack. */
#pragma once

#include "session/inspection.h"

struct nmethod_identity {
    uint64_t address;
    int compile_id;
};

struct live_nmethods {
    ARRAY_OF(struct nmethod_identity) found; /* in the order of threads and frames; free it */
    size_t incomplete_stacks;
};

/* The JVM must stand still. */
bool find_live_nmethods(struct inspection *inspection, struct live_nmethods *live,
                        struct error *error);

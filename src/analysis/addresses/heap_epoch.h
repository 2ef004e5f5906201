/* Tells whether Java objects can have moved between two moments of a live JVM. */
#pragma once

#include "session/debuggee.h"

enum heap_motion {
    MOTION_UNKNOWN, /* this JVM does not show its collections */
    MOTION_NONE,    /* no object moves until one of the counts has changed */
    MOTION_UNDER_WAY,
};

struct heap_epoch {
    uint64_t collections; /* as in struct heap_activity */
    uint64_t pauses;      /* from the performance counters, which also have those within a cycle */
    enum heap_motion motion;
};

/* The JVM may run. It may reread the mappings, and empties the page cache. `last` may be zeroed. */
struct heap_epoch heap_epoch_now(struct debuggee *debuggee, struct heap_epoch last);

static inline bool objects_stayed(struct heap_epoch from, struct heap_epoch to) {
    return from.motion == MOTION_NONE && to.motion != MOTION_UNKNOWN &&
           from.collections == to.collections && from.pauses == to.pauses;
}

/* Every address that an object can ever have. */
struct range heap_address_space(struct debuggee *debuggee);

/*
 * Whether Java code has run during a hold. A thread that was left in its system call can come back
 * from it, and then runs until the tracer has seen that.
 */
#pragma once

#include "hotspot/gc/heap_map.h"
#include "session/inspection.h"

/* The VM's record of a thread holds its state, its anchor and its TLAB. */
struct watched_thread {
    const struct captured_thread *thread;
    struct span record, frames;
    bool had_moved; /* since the capture */
};

/* A zeroed struct can be cleared. */
struct return_watch {
    struct inspection *inspection; /* NULL if every thread is stopped */
    ARRAY_OF(struct watched_thread) threads;
};

struct returned_threads {
    size_t count;
    const char *name; /* of the first, in the JVM's arena; NULL if it is unknown */
};

/* Before the heap is mapped. It empties the page cache, so that all later reads are watched. */
bool return_watch_begin(struct return_watch *watch, struct inspection *inspection,
                        struct error *error);
void return_watch_clear(struct return_watch *watch);

/* It misses a thread that allocated nothing, and is back in its call with the same variables. */
struct returned_threads return_watch_check(struct return_watch *watch, const struct heap_map *map);

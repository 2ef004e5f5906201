/*
 * Whose code a running thread is in. Java code makes no system calls, and the VM repeats those
 * that are cut short, while native code may be in any call and need not expect that.
 */
#pragma once

#include "hotspot/threads/threads.h"

#define MAX_THREAD_KINDS 16

struct known_thread {
    uint64_t own_id; /* first, for sorting */
    uint64_t record;
};

/* Zero it, and teach it before use. It needs no `struct jvm` then, so any thread may ask it. */
struct running_code {
    struct target *target;
    const struct layout *layout;
    struct range libjvm;
    uint32_t native_state;
    ARRAY_OF(struct known_thread) threads;
    /* A record's kind shows in its table of virtual functions. */
    uint64_t compiler_table, java_tables[MAX_THREAD_KINDS];
    size_t java_table_count;
};

/* The list may be out of date. No thread may ask meanwhile. */
void running_code_learn(struct running_code *code, struct view *view,
                        const struct java_threads *threads);

struct code_tracker running_code_tracker(struct running_code *code);

void running_code_deinit(struct running_code *code);

/* What changed over a series of dumps of one JVM. */
#pragma once

#include "base/address_map.h"
#include "unwind/dump.h"

#define MOST_PLACES 8

/* Where a thread was found, by its `telling_site`. */
struct thread_place_count {
    struct site site; /* only its name, file and line, which is 0 if that has varied */
    size_t dumps;
};

struct thread_history {
    const char *name; /* the latest */
    int64_t java_id;
    int nid;
    const char *carried; /* the name of the virtual thread that it first carried, or NULL */
    enum java_state state;
    int entry_bci; /* as `monitor_entry_bci` first gave it */
    size_t dumps, idle_dumps;
    uint64_t stack_hash;
    bool has_moved;
    bool knows_cpu;
    uint64_t last_cpu_ns, used_cpu_ns;
    ARENA_LIST(struct thread_place_count) places; /* while not idle; the most frequent first */
};

typedef ARENA_LIST(const struct thread_history *) history_list;

/* A zeroed struct has seen no dump. */
struct changes {
    int pid;
    size_t dumps;
    uint64_t first_us, elapsed_us;
    ARENA_LIST(struct thread_history *) threads;
    struct address_map by_id;
    struct arena arena;

    /* Set by `changes_conclude` */
    history_list busy;              /* the most CPU time first */
    ARENA_LIST(history_list) still; /* those in one state at one place; the most threads first */
    size_t idle_count, other_count;
};

/* If the dump `has_all` threads, one that is new has used all its CPU time since the last. */
bool changes_add(struct changes *changes, const struct dump *dump, bool has_all);

/* Both return false without memory. */
bool changes_conclude(struct changes *changes);

void changes_clear(struct changes *changes);

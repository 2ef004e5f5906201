/* The tree of the distinct stacks that were sampled. Strings are as in hotspot/descriptions.h. */
#pragma once

#include "analysis/threads/code_origin.h"
#include "base/arena.h"
#include "base/array.h"
#include "session/thread_role.h"
#include "unwind/dump.h"

#define MAX_PROFILE_NODES 20000000
#define MAX_PROFILE_THREADS 20000
#define OTHER_THREADS "[other threads]"
#define INCOMPLETE_MARK "[incomplete]"
#define NOT_IN_PROFILE UINT32_MAX

enum sample_mode { SAMPLE_CPU, SAMPLE_WALL };
enum sample_engine { ENGINE_AUTO, ENGINE_PERF, ENGINE_PTRACE };

enum profile_kind {
    PROFILE_INTERPRETED,
    PROFILE_COMPILED,
    PROFILE_INLINED,
    PROFILE_STUB,
    PROFILE_NATIVE,
    PROFILE_VM,
    PROFILE_UNKNOWN, /* also the marks of incomplete stacks and of time that was not sampled */
    PROFILE_KIND_COUNT,
};

/* What tells frames apart. More detail makes more distinct stacks. */
enum profile_detail { DETAIL_NAMES, DETAIL_KINDS, DETAIL_LINES };

struct profile_frame {
    const char *name;
    enum profile_kind kind;
    const char *module, *file; /* may be NULL */
    int line;
    uint32_t index;
    enum code_origin origin; /* of a Java frame */
};

/* All the threads of one name and role. */
struct profile_thread {
    const char *name;
    enum thread_role role;
    uint32_t index;
};

/* A stack: its innermost frame, and the rest of it. Node 0 is the empty one, and ends each list. */
struct profile_node {
    uint32_t parent; /* less than its own index */
    uint32_t frame;
    uint32_t first_child, next_sibling;
    uint32_t first_count;
};

/* How long the threads of one name were in one stack. Count 0 ends each list. */
struct profile_count {
    uint32_t thread, next;
    uint64_t samples;
};

struct profile_summary {
    enum sample_mode mode;
    enum sample_engine engine; /* the one that ran */
    char engine_reason[256];   /* why, as a clause */
    unsigned rate;
    uint64_t began_unix_ns, duration_us;
    /* Each sample that fell due is taken or missed, and both are in the counts. */
    uint64_t taken, missed;
    uint64_t incomplete; /* of those taken */
    uint64_t lost;       /* of those missed: the kernel had no room for them */
    uint64_t stops, stopped_us, longest_stop_us;
};

struct profile {
    const struct jvm_summary *jvm;
    struct profile_summary summary;
    enum profile_detail detail;
    ARRAY_OF(const struct profile_frame *) frames;
    ARRAY_OF(const struct profile_thread *) threads;
    ARRAY_OF(struct profile_node) nodes;
    ARRAY_OF(struct profile_count) counts;
    void *frame_tree, *thread_tree;
    struct arena arena;
};

/* False without memory. Call profile_deinit even then. */
bool profile_init(struct profile *profile, enum profile_detail detail);
void profile_deinit(struct profile *profile);

/*
 * Each finds or adds one, and returns its index. That is NOT_IN_PROFILE without memory, past the
 * limit on nodes, or if an argument is. Threads past their limit share one name.
 */
uint32_t profile_frame(struct profile *profile, struct profile_frame frame);
uint32_t profile_thread(struct profile *profile, const char *name); /* of unknown role */
uint32_t profile_thread_in_role(struct profile *profile, const char *name, enum thread_role role);
uint32_t profile_child(struct profile *profile, uint32_t parent, uint32_t frame);
uint32_t profile_count(struct profile *profile, uint32_t node, uint32_t thread);

#define FOR_EACH_COUNT(count, profile, node)                                                       \
    for (const struct profile_count *(count) =                                                     \
             (profile)->counts.items + (profile)->nodes.items[node].first_count;                   \
         (count) != (profile)->counts.items; (count) = (profile)->counts.items + (count)->next)

/* Of exactly that stack, in all threads. */
uint64_t profile_samples_at(const struct profile *profile, uint32_t node);

static inline const struct profile_frame *profile_frame_at(const struct profile *profile,
                                                           uint32_t node) {
    return profile->frames.items[profile->nodes.items[node].frame];
}

static inline uint64_t sample_interval_ns(const struct profile_summary *summary) {
    return 1000000000 / summary->rate;
}

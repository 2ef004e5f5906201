/* What /proc knows of a process, or knew when its snapshot was taken. A core has none of it. */
#pragma once

#include "target/cgroup.h"
#include "target/descriptors/descriptors.h"
#include "target/snapshot/snapshot.h"

#define MOST_LISTED_DESCRIPTORS 10000
#define NO_LIMIT UINT64_MAX

struct resource_limit {
    const char *name; /* "open files" */
    uint64_t soft, hard;
    const char *unit; /* may be NULL */
};

struct open_descriptor {
    int fd;
    struct descriptor descriptor;
};

struct process_facts {
    ARENA_LIST(struct resource_limit) limits;
    ARENA_LIST(struct open_descriptor) descriptors; /* ascending */
    size_t descriptor_count;                        /* of which those may be only the first */
    struct cgroup cgroup;
};

/* It fails for a core, and for a snapshot of one. */
bool process_facts_read(struct target *target, struct arena *arena, struct process_facts *facts,
                        struct error *error);

/* One of the small files of /proc/PID that a snapshot keeps. NULL if it cannot be had. */
const char *process_file(struct target *target, const char *name, struct arena *arena);

/* These are false or NULL without memory. */
bool save_process_facts(struct snapshot *snapshot, struct target *source);
SavedDescriptor *save_descriptor(struct snapshot *snapshot, int fd,
                                 const struct descriptor *descriptor);

struct descriptor descriptor_of_saved(const SavedDescriptor *saved, struct arena *arena);

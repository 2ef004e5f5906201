/* Where a JVM's resident memory is, and whose it is. */
#pragma once

#include "analysis/report/findings.h"
#include "session/debuggee.h"

/* They add up to the resident size, with no overlap. */
enum part_kind {
    PART_JAVA_HEAP,
    PART_METASPACE,
    PART_CODE_CACHE,
    PART_THREAD_STACKS,
    PART_GC,
    PART_MALLOC_USED,
    PART_MALLOC_FREE,
    PART_MAPPED_FILES,
    PART_OTHER_MMAP,
    PART_UNEXPLAINED,
    PART_KIND_COUNT
};

/* The word that JSON promises to keep. */
const char *part_kind_name(enum part_kind kind);

struct memory_part {
    uint64_t resident;
};

/* Holders overlap the parts. */
struct memory_holder {
    const char *kind; /* as JSON has it, such as "direct_buffers" */
    const char *name; /* NULL, or what tells it from others of its kind */
    uint64_t bytes, count;
};

struct memory_request {
    bool nmt;
};

struct memory_report {
    struct findings findings;
    uint64_t resident;
    bool is_of_file; /* a core has no residency: see target/residency.h */
    struct memory_part parts[PART_KIND_COUNT];
    ARENA_LIST(struct memory_holder) holders;

    text_list gaps; /* what could not be read, and why; each without a full stop */
    uint64_t pause_us;
    struct arena arena; /* for all of the above */
};

/*
 * Fills in a zeroed report, which must then stay where it is. It stops a running JVM once, as a
 * list of its threads does, and so ends the debuggee's last dump. Clear it even if this fails.
 */
bool report_memory(struct debuggee *debuggee, const struct memory_request *request,
                   struct memory_report *report, struct error *error);

void memory_report_clear(struct memory_report *report);

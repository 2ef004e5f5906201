/* Where a JVM's resident memory is, and whose it is. */
#pragma once

#include "analysis/holders/holders.h"
#include "analysis/malloc/malloc_report.h"
#include "analysis/native_memory/memory_growth.h"
#include "analysis/nmt/tracked_malloc.h"
#include "analysis/report/findings.h"
#include "session/debuggee.h"
#include "target/cgroup.h"

/* Its JSON is a stored format, since --baseline reads it. */
#define MEMORY_RESULT_KIND "memory"
#define MEMORY_RESULT_VERSION 1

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

/* For a sentence, such as "the code cache". */
const char *part_kind_phrase(enum part_kind kind);

/* What has one name within a part, such as a file, or the threads of one pool. */
struct memory_row {
    const char *name;
    uint64_t resident;
    uint64_t count;   /* of threads or of anonymous mappings; else 0 */
    uint64_t address; /* of the largest of those mappings; else 0 */
};

struct memory_part {
    uint64_t resident;
    uint64_t used, committed, limit; /* as the VM counts them; 0 if unknown, or if there is none */
    uint64_t swapped;                /* only of the Java heap */
    uint64_t count;                  /* of threads */
    ARENA_LIST(struct memory_row) rows; /* the largest first */
};

enum counting { COUNTS_RESIDENT, COUNTS_DUMPED, COUNTS_NONZERO };

/* The word that JSON promises to keep. */
const char *counting_name(enum counting counting);

struct memory_report {
    struct findings findings;
    uint64_t resident;
    bool is_of_file; /* a core has no residency: see target/residency.h */
    enum counting counting;
    uint64_t counted_again; /* by the kernel, since ZGC maps its heap several times */
    uint64_t swapped, huge;
    struct cgroup cgroup;
    struct memory_part parts[PART_KIND_COUNT];
    struct holders holders;
    struct malloc_report malloc;
    struct tracked_malloc tracked;
    struct memory_growth growth;
    ARENA_LIST(struct finding *) unowned; /* the findings about memory that has no known holder */

    text_list gaps; /* what could not be read, and why; each without a full stop */
    uint64_t pause_us;
    struct arena arena; /* for all of the above */
};

/*
 * Fills in a zeroed report, which must then stay where it is. It stops a running JVM once, as a
 * list of its threads does, and so ends the debuggee's last dump. Clear it even if this fails.
 */
bool report_memory(struct debuggee *debuggee, struct memory_report *report, struct error *error);

/* Makes the findings that depend on the holders, in place of those from an earlier call. */
void judge_memory_owners(struct memory_report *report);

void memory_report_clear(struct memory_report *report);

/* What the commands that walk the heap share: the hold, the progress line and the doubts. */
#pragma once

#include "analysis/heap/class_prefetch.h"
#include "commands/framework/command.h"
#include "graph/jvm/jvm_graph.h"
#include "graph/jvm/returned_threads.h"

struct heap_hold {
    struct shell *shell;
    struct inspection inspection;
    struct jvm_graph scan;
    struct excerpts classes;
    struct return_watch returns;
};

struct heap_job {
    /* It may be called again, and must then drop its earlier result. */
    bool (*walk)(struct jvm_graph *scan, void *context, struct error *error);
    void *context;
    unsigned reads;     /* its class_reads; READS_SHAPES is implied */
    bool reads_content; /* of objects, and not only their classes and sizes */
};

/*
 * For a command that is NEEDS_INSTANT. It says that it will hold the JVM, waits briefly for a
 * moment at which the heap can be walked, and does the job: again, or with a warning, if Java code
 * ran meanwhile. It reports its own errors and the job's. End it even if it fails.
 */
bool heap_hold_run(struct heap_hold *hold, struct shell *shell, struct heap_job job);

/* Releases the JVM, unless the shell holds it. What is in the JVM's arena stays. */
void heap_hold_end(struct heap_hold *hold);

/* Follows a result with each reason to doubt it, which also makes the command fail. */
enum status report_coverage(const struct heap_coverage *coverage);

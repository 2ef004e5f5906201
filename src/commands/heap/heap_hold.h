/* What the commands that walk the heap share: the hold, the progress line and the doubts. */
#pragma once

#include "analysis/heap/heap_copy.h"
#include "commands/framework/command.h"
#include "graph/jvm/jvm_graph.h"
#include "graph/jvm/returned_threads.h"

struct heap_hold {
    struct shell *shell;
    struct inspection inspection;
    struct jvm_graph graph;
    struct excerpts classes;
    struct return_watch returns;
    struct heap_copy copy;
    struct returned_threads returned; /* while the copy was taken */
    struct arena names;               /* of those */
    bool has_waiting_threads;         /* inside the VM, which are taken to have no memory yet */
};

/* Runs once the heap is copied, with the JVM still held. The copy keeps whatever it reads. */
struct held_step {
    void (*run)(void *context);
    void *context;
};

/* It may be run again, and gets a zeroed result each time. */
typedef bool heap_analysis(struct jvm_graph *graph, const void *options, void *result,
                           struct error *error);

struct heap_job {
    heap_analysis *analyse;
    unsigned reads; /* its class_reads; READS_SHAPES is implied */
    const void *options;
    void *result;              /* the command's own */
    struct held_step rehearse; /* optional: for what the command reads after the walk */
};

/*
 * For a command that is NEEDS_INSTANT. It says that it will hold the JVM, waits briefly for a
 * moment at which the heap can be walked, and does the job: again, or with a warning, if Java code
 * ran meanwhile. A JVM that ran before is held only while it is copied, if that pauses less; until
 * the end, the debuggee then reads the copy as if the JVM were held. It reports its own errors and
 * the job's. End it even if it fails.
 */
bool heap_hold_run(struct heap_hold *hold, struct invocation *call, struct heap_job job);

/* Releases the JVM, unless the shell holds it. What is in the JVM's arena stays. */
void heap_hold_end(struct heap_hold *hold);

/*
 * Makes the shell hold the JVM at such a moment, for several walks that will read that much of the
 * classes. It reports its own errors. Release the shell afterwards, and then call heap_hold_clear.
 */
bool heap_hold_share(struct heap_hold *hold, struct shell *shell, unsigned reads,
                     struct held_step step);
void heap_hold_clear(struct heap_hold *hold);

/* All that most commands need. The result must begin with a heap_coverage, which this fills in. */
bool walk_heap(struct invocation *call, heap_analysis *analyse, unsigned reads, const void *options,
               void *result);

/* As their `conclude`: gives each reason to doubt the result, which also makes the command fail. */
bool report_coverage(struct invocation *call, const void *result);

/* The same for a command with --output, whose text must itself end with write_coverage. */
bool judge_coverage(struct invocation *call, const void *result);

/* What the commands that walk the heap share: the hold, the progress line and the doubts. */
#pragma once

#include "cli/commands.h"
#include "heap/class_rehearsal.h"
#include "heap/heap_scan.h"

struct heap_hold {
    struct session *session;
    struct inspection inspection;
    struct heap_scan scan;
    struct excerpts classes;
};

/*
 * For a command that is NEEDS_INSTANT. It says that it will hold the JVM, and waits briefly for a
 * moment at which the heap can be walked. It reports its own errors. End it even if it fails.
 * `reads` are the command's class_reads; READS_SHAPES is implied.
 */
bool heap_hold_begin(struct heap_hold *hold, struct session *session, unsigned reads);

/* Releases the JVM, unless the session holds it. What is in the JVM's arena stays. */
void heap_hold_end(struct heap_hold *hold);

/* Follows a result with each reason to doubt it, which also makes the command fail. */
enum status report_coverage(const struct heap_coverage *coverage);

/* What heap, retained and dominators share. */
#pragma once

#include "analysis/retention/retention_report.h"
#include "commands/heap/class_filter.h"
#include "commands/heap/heap_hold.h"

#define RETENTION_READS (READS_REFERENCES | READS_FIELDS)
#define TOP_HELP "the rows of each table (default 20)"

/*
 * For a heap_analysis. The shell keeps the tree for as long as its JVM stands still, so that the
 * next command has it at once. NULL on failure. End with release_tree, before the analysis returns.
 */
struct dominator_tree *tree_of_instant(struct shell *shell, struct jvm_graph *graph,
                                       struct error *error);
void release_tree(struct shell *shell);

/* What `heap` finds with no options, for another command. It reports its own errors. */
bool report_heap(const struct invocation *call, struct retention_report *report);

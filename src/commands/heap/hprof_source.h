/* `heap --hprof`: a heap dump in place of a JVM. */
#pragma once

#include "analysis/retention/retention_report.h"
#include "commands/framework/command.h"

/* The `take` of the option. */
bool take_hprof(struct invocation *call, const struct command_option *option, const char *text);

/* For `parse`: takes a heap dump that was given after --core as if it had come after --hprof. */
void recognise_hprof(struct invocation *call);

typedef bool tree_analysis(const struct invocation *call, struct dominator_tree *tree,
                           struct retention_report *report, struct error *error);

/* For `run`, if `call->targets.heap_dump` is set. */
bool analyse_hprof(struct invocation *call, tree_analysis *analyse,
                   struct retention_report *report);

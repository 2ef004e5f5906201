/* What the files of a snapshot's analysis share. Those that return bool are false without memory.
 */
#pragma once

#include "analysis/io/io.h"
#include "analysis/snapshot/snapshot_taking.h"
#include "session/request.h"

/* saving.c: all that `debuggee` knows of its latest dump other than from memory. */

bool save_facts(struct snapshot *snapshot, struct debuggee *debuggee, const struct dump *dump);

/* The auxiliary vector of a process or a core, in the snapshot's arena. */
struct cursor auxiliary_vector_of(struct snapshot *snapshot);

/* The arguments and the environment lie above these bytes, on the first thread's stack; or 0. */
uint64_t start_of_environment(struct snapshot *snapshot);

/* restoring.c */

void restore_findings(const struct snapshot *snapshot, struct findings *findings);

/* NULL if the thread was not waiting for a descriptor. */
struct io_wait *restore_io_wait(const SavedThread *thread, struct arena *arena);

/* debugger_memory.c */

/* Marks what gdb and eu-stack need: the stacks, each library's head, and the loader's list. */
void load_for_debuggers(struct debuggee *copy);

/* heap_saving.c */

bool save_heap(struct debuggee *copy, bool is_copied, struct error *error);

/* redaction.c */

/* Overwrites each word of the stacks that is a piece of the arguments or the environment. */
bool redact_stacks(struct debuggee *copy);

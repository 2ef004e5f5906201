/* Leaves out of a dump what its reader has not asked for. */
#pragma once

#include "base/arena.h"
#include "unwind/dump.h"

/*
 * For each thread, whether it only waits for work. One that has crashed, or that a finding names,
 * is never idle. NULL without memory.
 */
const bool *find_idle_threads(const struct dump *dump, struct arena *arena);

/* These change `dump`, but not the threads that it had. False without memory. */
bool hide_idle_threads(struct dump *dump, struct arena *arena);

/* Gaps stay, since Java frames may be missing there. A thread with none is left out. */
bool keep_java_frames(struct dump *dump, struct arena *arena);

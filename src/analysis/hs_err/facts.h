/* The facts of a crash, from its report. */
#pragma once

#include "analysis/crash/crash_facts.h"
#include "analysis/hs_err/libraries.h"

/* `thread` is the one that crashed, with its frames. They are in the arena of `libraries`. */
struct crash_facts read_reported_facts(struct libraries *libraries,
                                       const struct thread_stack *thread);

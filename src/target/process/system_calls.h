/*
 * What an interrupt does to a system call.
 *
 * PTRACE_INTERRUPT marks a thread as having a signal pending. Most calls that wait then return
 * what they have done so far, or EINTR, and only a few are restarted without a trace.
 */
#pragma once

#include "target/process/procfs.h"

/* Whether a thread that is blocked there can be stopped and never know it. */
bool call_restarts(int process, int thread_id, const struct blocked_call *call);

/* The name of the call that a stopped thread may have been cut short in, or NULL. */
const char *call_cut_short(struct target *target, const struct target_thread *stopped);

#pragma once

#include "base/error.h"

/* Says why the kernel refused access to a thread of a process, and what to do. Returns false. */
bool explain_refusal(int process, int pid, int thread_id, struct error *error);

/* The same, after process_vm_readv has failed, and opening /proc/PID/mem has given `failure`. */
bool explain_unreadable(int process, int pid, int thread_id, int failure, struct error *error);

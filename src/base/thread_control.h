/* The signals and the scheduling of our own threads. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdint.h>

#include "base/error.h"

/* Those that would suspend every thread of ours, and can be blocked. */
sigset_t suspending_signals(void);

/* The thread blocks signals, so that the program's handlers run where it expects. 0 or an errno. */
int start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* Sets the error for what that returned, and returns false. */
bool explain_unstarted_thread(int failure, struct error *error);

struct scheduling {
    struct { /* the kernel's sched_attr, which older C libraries lack */
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline_ns, period_ns;
    } attributes;
    unsigned long timer_slack_ns;
};

/*
 * Asks that this thread, and those that it starts, run as soon as they wake, in short turns. With
 * CAP_SYS_NICE they also come before others, unless the user has chosen a nice value. Returns
 * what it had before.
 */
struct scheduling prefer_prompt_wakeups(void);
void restore_scheduling(const struct scheduling *scheduling);

/* The CPU time of the calling thread. */
uint64_t own_cpu_us(void);

/* The signals and the scheduling of our own threads. */
#pragma once

#include <pthread.h>
#include <signal.h>

/* Those that would suspend every thread of ours, and can be blocked. */
sigset_t suspending_signals(void);

/* The thread blocks signals, so that the program's handlers run where it expects. 0 or an errno. */
int start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* Asks that this thread run as soon as it wakes, in short turns. It gets no more time in all. */
void prefer_prompt_wakeups(void);

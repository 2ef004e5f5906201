#include "base/thread_control.h"

#include <sys/syscall.h>

#include "base/util.h"

sigset_t suspending_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTSTP);
    sigaddset(&set, SIGTTIN);
    sigaddset(&set, SIGTTOU);
    return set;
}

/* Kernels before 6.12 ignore the length of the slice. */
void prefer_prompt_wakeups(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline_ns, period_ns;
    } attributes = {0};
    syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0);
    attributes.slice_ns = 100000;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/*
 * SIGCHLD stays as the caller has it. Blocked in a tracer alone, each stop would wake another
 * thread with it. Unblocked in any thread, it would be discarded before a caller could wait for it.
 */
int start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    sigset_t all, previous;
    sigfillset(&all);
    sigdelset(&all, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return failure;
}

#include "base/thread_control.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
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
struct scheduling prefer_prompt_wakeups(void) {
    struct scheduling before = {.timer_slack_ns = (unsigned long)prctl(PR_GET_TIMERSLACK)};
    syscall(SYS_sched_getattr, 0, &before.attributes, sizeof before.attributes, 0);
    before.attributes.nice = getpriority(PRIO_PROCESS, (id_t)gettid());
    struct scheduling prompt = {before.attributes, 1000};
    prompt.attributes.slice_ns = 100000;
    restore_scheduling(&prompt);
    if (before.attributes.nice == 0)
        setpriority(PRIO_PROCESS, (id_t)gettid(), PRIO_MIN);
    return before;
}

void restore_scheduling(const struct scheduling *scheduling) {
    if (syscall(SYS_sched_setattr, 0, &scheduling->attributes, 0) != 0) /* before Linux 3.14 */
        setpriority(PRIO_PROCESS, (id_t)gettid(), scheduling->attributes.nice);
    prctl(PR_SET_TIMERSLACK, scheduling->timer_slack_ns);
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

bool explain_unstarted_thread(int failure, struct error *error) {
    return error_set(error, ERROR_SYSTEM, "cannot start a thread: %s%s", strerror(failure),
                     failure == EPERM
                         ? "; a sandbox may refuse clone3, which the static program does not need"
                         : "");
}

uint64_t own_cpu_us(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * 1000000 + (uint64_t)used.tv_nsec / 1000;
}

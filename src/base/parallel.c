#include "base/parallel.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "base/util.h"

/* We share the machine with the target. */
#define MAX_WORKERS 4
#define SLICES_PER_LEAST 4

/* SIGCHLD is the exception: each ptrace stop sends one, which if blocked would wake another thread.
 */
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

int start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    sigset_t all, previous;
    sigfillset(&all);
    sigdelset(&all, SIGCHLD);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return failure;
}

struct job {
    void (*work)(void *context, size_t begin, size_t end);
    void *context;
    size_t count, slice;
    atomic_size_t next;
};

/* Slices are taken, not dealt, since a helper may have to wait for a processor. */
static void *take_slices(void *argument) {
    struct job *job = argument;
    for (size_t begin; (begin = atomic_fetch_add(&job->next, job->slice)) < job->count;)
        job->work(job->context, begin, MIN(begin + job->slice, job->count));
    return NULL;
}

static size_t processor_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

void share_work(size_t count, size_t least, void (*work)(void *context, size_t begin, size_t end),
                void *context) {
    size_t workers = MIN(count / least, MAX_WORKERS);
    if (workers < 2) {
        work(context, 0, count);
        return;
    }
    struct job job = {work, context, count, MAX(least / SLICES_PER_LEAST, 1), 0};
    pthread_t helpers[MAX_WORKERS];
    size_t wanted = MIN(workers, processor_count()) - 1, started = 0;
    while (started < wanted && start_quiet_thread(&helpers[started], take_slices, &job) == 0)
        started++;
    take_slices(&job);
    while (started)
        pthread_join(helpers[--started], NULL);
}

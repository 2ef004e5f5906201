#include "target/process/traced_thread.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "base/thread_control.h"

bool traced_thread_seize(int pid, int id) {
    /* The id may be old enough to have passed to another process. */
    bool is_gone = tgkill(pid, id, 0) != 0 && errno == ESRCH;
    return !is_gone && ptrace(PTRACE_SEIZE, id, NULL, NULL) == 0;
}

void traced_thread_interrupt(int id) {
    ptrace(PTRACE_INTERRUPT, id, NULL, NULL);
}

bool traced_thread_read(const struct arch *arch, struct target_thread *thread) {
    uint64_t words[MAX_USER_REGISTERS] = {0};
    struct iovec set = {words, arch->user_register_count * WORD};
    if (ptrace(PTRACE_GETREGSET, thread->id, NT_PRSTATUS, &set) != 0)
        return false;
    target_thread_load(thread, arch, words);
    return true;
}

/* False if this processor lacks the set. */
static bool read_optional_set(struct target *target, struct target_thread *thread, uint32_t type) {
    uint8_t head[OPTIONAL_SET_HEAD];
    struct iovec set = {head, sizeof head};
    if (!type)
        return false;
    if (ptrace(PTRACE_GETREGSET, thread->id, (uintptr_t)type, &set) != 0)
        return errno != EINVAL;
    target_load_optional_set(target, thread, type, cursor_over(head, set.iov_len));
    return true;
}

/* The mask is the same in every thread, while each may choose its own vector length. */
void traced_threads_read_optional(struct target *target, struct target_thread *threads,
                                  size_t count) {
    bool signs = true, has_vectors = true;
    for (size_t i = 0; i < count; i++) {
        struct target_thread *thread = &threads[i];
        if (!thread->stopped)
            continue;
        read_optional_set(target, thread, target->arch->thread_pointer_set);
        if (signs && !target->signature_mask)
            signs = read_optional_set(target, thread, target->arch->signature_mask_set);
        if (has_vectors)
            has_vectors = read_optional_set(target, thread, target->arch->vector_length_set);
    }
}

void traced_thread_detach(int id) {
    siginfo_t cause;
    if (ptrace(PTRACE_GETSIGINFO, id, NULL, &cause) != 0)
        return;
    bool is_signal = cause.si_code != (PTRACE_EVENT_STOP << 8 | cause.si_signo);
    ptrace(PTRACE_DETACH, id, NULL, (uintptr_t)(is_signal ? cause.si_signo : 0));
}

static void *run_tracing_thread(void *argument) {
    struct tracing_thread *thread = argument;
    thread->id = gettid();
    thread->trace(thread->context);
    return NULL;
}

bool tracing_thread_start(struct tracing_thread *thread, void (*trace)(void *context),
                          void *context, struct error *error) {
    *thread = (struct tracing_thread){.trace = trace, .context = context};
    int failure = start_quiet_thread(&thread->handle, run_tracing_thread, thread);
    return !failure || explain_unstarted_thread(failure, error);
}

void tracing_thread_join(const struct tracing_thread *thread) {
    pthread_join(thread->handle, NULL);
    /* A join returns a moment before the kernel detaches what the thread was tracing. */
    uint64_t give_up_us = monotonic_us() + 1000000; /* a debugger of ours may keep it a zombie */
    while (tgkill(getpid(), thread->id, 0) == 0 && monotonic_us() < give_up_us)
        usleep(1); /* on a crowded machine, a yield would give away a whole round */
}

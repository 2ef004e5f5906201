#include "target/process/interrupter.h"

#include "target/process/system_calls.h"
#include "target/process/traced_thread.h"

/* A check that took much longer than the quickest was preempted, and is out of date. */
#define SLOWEST_CHECK_FACTOR 3
#define SLOWEST_CHECK_SLACK_NS 4000
#define MAX_CHECKS 8
/* From another processor, only a thread that stays this many reads away from its calls is taken. */
#define READS_FROM_AFAR 3
#define MAX_MOVES 2

bool may_be_in_call(struct interrupter *interrupter, struct interrupt *interrupt) {
    const struct code_tracker *tracker = &interrupter->tracker;
    /* A thread that is starting or attaching looks foreign at first. */
    if (interrupt->code.owner == CODE_UNIDENTIFIED || interrupt->code.owner == CODE_FOREIGN)
        interrupt->code = tracker->identify(tracker->context, interrupt->id);
    bool may_be = interrupt->code.owner != CODE_OF_RUNTIME &&
                  (interrupt->code.owner == CODE_FOREIGN ||
                   !tracker->runs_own_code(tracker->context, &interrupt->code));
    interrupt->has_been_in_call |= may_be;
    return may_be;
}

static enum interrupt_result check_running(struct interrupter *interrupter,
                                           struct interrupt *interrupt, uint64_t *began_ns) {
    if (may_be_in_call(interrupter, interrupt))
        return LEFT_RUNNING;
    if (interrupt->code.owner == CODE_OF_RUNTIME) {
        *began_ns = 0;
        return INTERRUPTED;
    }
    if (interrupt->is_wary) {
        *began_ns = monotonic_ns();
        interrupt->processor = procfs_thread_place(interrupter->process, interrupt->id).processor;
        if (interrupt->processor != sched_getcpu())
            return ON_OTHER_PROCESSOR;
        return may_be_in_call(interrupter, interrupt) ? LEFT_RUNNING : INTERRUPTED;
    }
    for (unsigned reads = 0; reads < READS_FROM_AFAR; reads++) {
        *began_ns = monotonic_ns();
        if (may_be_in_call(interrupter, interrupt))
            return LEFT_RUNNING;
    }
    return INTERRUPTED;
}

static bool is_recent(struct interrupter *interrupter, const struct interrupt *interrupt,
                      bool is_blocked, uint64_t began_ns) {
    enum check_kind kind = interrupt->is_wary ? CHECK_NEARBY : CHECK_FROM_AFAR;
    uint64_t *quickest_ns = &interrupter->quickest_ns[is_blocked ? CHECK_OF_BLOCKED : kind];
    uint64_t taken_ns = monotonic_ns() - began_ns, known_ns = *quickest_ns;
    *quickest_ns = known_ns ? MIN(known_ns, taken_ns) : taken_ns;
    return taken_ns <= SLOWEST_CHECK_FACTOR * known_ns + SLOWEST_CHECK_SLACK_NS;
}

enum interrupt_result interrupt_if_harmless(struct interrupter *interrupter,
                                            struct interrupt *interrupt) {
    int process = interrupter->process, id = interrupt->id;
    AUTO_CLOSE int reopened = interrupt->call_file < 0 ? procfs_open_call(process, id) : -1;
    bool is_blocked = true;
    for (unsigned checks = 1;; checks++) {
        struct blocked_call call;
        uint64_t began_ns = monotonic_ns();
        is_blocked = is_blocked && procfs_read_call(MAX(interrupt->call_file, reopened), &call);
        bool is_in_call = is_blocked && !call_restarts(process, id, &call);
        interrupt->has_been_in_call |= is_in_call;
        if (is_in_call || (is_blocked && interrupt->only_if_running))
            return LEFT_BLOCKED;
        enum interrupt_result result =
            is_blocked ? INTERRUPTED : check_running(interrupter, interrupt, &began_ns);
        if (result != INTERRUPTED)
            return result;
        /* Being traced is not harmless either: a signal that would be ignored then wakes a call. */
        if (!interrupt->is_seized) {
            if (!(interrupt->is_seized = traced_thread_seize(interrupter->target->pid, id)))
                return NOT_SEIZED;
            if (began_ns)
                continue;
        }
        if (!began_ns || is_recent(interrupter, interrupt, is_blocked, began_ns) ||
            checks >= MAX_CHECKS) {
            traced_thread_interrupt(id);
            return INTERRUPTED;
        }
    }
}

/* A real-time thread would keep us from running there, with the threads so far still stopped. */
bool interrupter_move_to(struct interrupter *interrupter, const struct interrupt *interrupt) {
    size_t processor = (size_t)interrupt->processor;
    int policy = sched_getscheduler(interrupt->id) & ~SCHED_RESET_ON_FORK;
    cpu_set_t only;
    if (!interrupter->has_moved)
        interrupter->has_moved =
            sched_getaffinity(0, sizeof interrupter->processors, &interrupter->processors) == 0;
    CPU_ZERO(&only);
    CPU_SET(processor, &only);
    return interrupter->has_moved && CPU_ISSET(processor, &interrupter->processors) &&
           (policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE) &&
           sched_setaffinity(0, sizeof only, &only) == 0;
}

void interrupter_move_back(struct interrupter *interrupter) {
    if (interrupter->has_moved)
        sched_setaffinity(0, sizeof interrupter->processors, &interrupter->processors);
    interrupter->has_moved = false;
}

enum interrupt_result interrupt_warily(struct interrupter *interrupter,
                                       struct interrupt *interrupt) {
    interrupt->is_wary = true;
    enum interrupt_result result = interrupt_if_harmless(interrupter, interrupt);
    for (unsigned moves = 0; result == ON_OTHER_PROCESSOR && moves < MAX_MOVES; moves++) {
        interrupt->is_wary = interrupter_move_to(interrupter, interrupt);
        result = interrupt_if_harmless(interrupter, interrupt);
    }
    return result;
}

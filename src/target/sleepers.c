#include "target/sleepers.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "base/parallel.h"

/* A wait that ends sooner might end during the pause, which would then have to be longer. */
#define SHORTEST_WAIT_SECONDS 2
/* Enough threads for the judge to see whether any can be left asleep. */
#define FIRST_ROUND 128
#define LEAST_TO_OPEN 48
#define LEAST_TO_READ 256

/*
 * Only another thread, its deadline or a signal ends a wait on a futex, while any other call may
 * return at any time. A wrong answer costs time and nothing else.
 */
static bool is_long_wait(struct target *target, const struct blocked_call *call) {
    enum { OPERATION = 1, DEADLINE = 3 };
    int operation = (int)call->arguments[OPERATION], command = operation & FUTEX_CMD_MASK;
    if (call->number != SYS_futex && call->number != SYS_restart_syscall)
        return false;
    if (!call->arguments[DEADLINE])
        return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
    struct timespec deadline, now;
    clock_gettime(operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC, &now);
    return command == FUTEX_WAIT_BITSET &&
           target_read(target, call->arguments[DEADLINE], &deadline, sizeof deadline) &&
           deadline.tv_sec >= now.tv_sec + SHORTEST_WAIT_SECONDS;
}

struct candidate {
    struct sleeper sleeper;
    struct blocked_call call; /* its pc is 0 if the thread cannot be a sleeper */
};

struct survey {
    int process, descriptor_limit;
    const int *ids;
    struct candidate *candidates;
};

static void read_candidates(void *context, size_t begin, size_t end) {
    const struct survey *survey = context;
    for (size_t i = begin; i < end; i++) {
        struct sleeper *sleeper = &survey->candidates[i].sleeper;
        sleeper->id = survey->ids[i];
        sleeper->schedule_file = procfs_open_schedule(survey->process, sleeper->id);
        if (sleeper->schedule_file < survey->descriptor_limit &&
            procfs_read_schedule(sleeper->schedule_file, &sleeper->schedule) &&
            procfs_blocked_call(survey->process, sleeper->id, &survey->candidates[i].call))
            continue;
        close_variable(&sleeper->schedule_file);
        sleeper->schedule_file = -1;
    }
}

/* Returns whether it is worth going on to further threads. */
static bool add_sleepers(struct sleepers *sleepers, struct target *target, struct survey survey,
                         size_t count, struct sleep_judge judge) {
    AUTO_FREE struct candidate *candidates = survey.candidates = calloc(count, sizeof *candidates);
    if (!candidates)
        return false;
    share_work(count, LEAST_TO_OPEN, read_candidates, &survey);
    enum sleep_verdict verdict = LEAVE_ASLEEP;
    for (struct candidate *each = candidates; each < candidates + count; each++) {
        struct sleeper *slot = NULL;
        /* The main thread is stopped: through it the tracer learns if the target is killed. */
        if (verdict != STOP_ALL_THE_REST && each->sleeper.id != target->pid && each->call.pc &&
            is_long_wait(target, &each->call) &&
            (verdict = judge.decide(judge.context, each->call.pc, each->call.sp)) == LEAVE_ASLEEP)
            slot = ARRAY_PUSH(&sleepers->list);
        each->sleeper.pc = each->call.pc;
        each->sleeper.sp = each->call.sp;
        if (slot)
            *slot = each->sleeper;
        else
            close_variable(&each->sleeper.schedule_file);
    }
    return verdict != STOP_ALL_THE_REST;
}

void sleepers_find(struct sleepers *sleepers, struct target *target, int process,
                   struct sleep_judge judge) {
    procfs_list_threads(process, &sleepers->listed);
    struct survey survey = {process, procfs_reserve_descriptors(process, sleepers->listed.count),
                            NULL, NULL};
    size_t end = MIN(sleepers->listed.count, (size_t)MAX(survey.descriptor_limit, 0));
    for (size_t begin = 0, count = FIRST_ROUND; begin < end; begin += count, count = end) {
        survey.ids = sleepers->listed.items + begin;
        if (!add_sleepers(sleepers, target, survey, MIN(count, end - begin), judge))
            return;
    }
}

static int compare_with_id(const void *id, const void *sleeper) {
    return *(const int *)id - ((const struct sleeper *)sleeper)->id;
}

bool sleepers_include(const struct sleepers *sleepers, int id) {
    return sleepers->list.count && bsearch(&id, sleepers->list.items, sleepers->list.count,
                                           sizeof(struct sleeper), compare_with_id);
}

static void close_woken(void *items, size_t begin, size_t end) {
    for (struct sleeper *each = (struct sleeper *)items + begin; begin < end; begin++, each++) {
        struct schedule now;
        if (procfs_read_schedule(each->schedule_file, &now) && same_schedule(now, each->schedule))
            continue;
        close(each->schedule_file);
        each->schedule_file = -1;
    }
}

bool sleepers_drop_woken(struct sleepers *sleepers) {
    size_t count = sleepers->list.count;
    if (!count)
        return false;
    share_work(count, LEAST_TO_READ, close_woken, sleepers->list.items);
    sleepers->list.count = 0;
    for (size_t i = 0; i < count; i++)
        if (sleepers->list.items[i].schedule_file >= 0)
            sleepers->list.items[sleepers->list.count++] = sleepers->list.items[i];
    return sleepers->list.count < count;
}

static void close_all(void *items, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++)
        close(((struct sleeper *)items)[i].schedule_file);
}

void sleepers_clear(struct sleepers *sleepers) {
    share_work(sleepers->list.count, LEAST_TO_READ, close_all, sleepers->list.items);
    free(sleepers->list.items);
    free(sleepers->listed.items);
    *sleepers = (struct sleepers){0};
}

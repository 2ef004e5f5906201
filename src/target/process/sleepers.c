#include "target/process/sleepers.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "base/parallel.h"

/* A wait that ends sooner might end during the pause, which would then have to be longer. */
#define SHORTEST_WAIT_SECONDS 2
/* Enough threads for the filter to see whether any can be left asleep. */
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

struct candidate_scan {
    int process, descriptor_limit;
    const int *ids;
    struct candidate *candidates;
    cpu_readings *readings;
};

static void read_candidates(void *context, size_t begin, size_t end) {
    const struct candidate_scan *scan = context;
    for (size_t i = begin; i < end; i++) {
        struct sleeper *sleeper = &scan->candidates[i].sleeper;
        sleeper->id = scan->ids[i];
        sleeper->schedule_file = procfs_open_schedule(scan->process, sleeper->id);
        if (sleeper->schedule_file < scan->descriptor_limit &&
            procfs_read_schedule(sleeper->schedule_file, &sleeper->schedule) &&
            procfs_blocked_call(scan->process, sleeper->id, &scan->candidates[i].call))
            continue;
        close_variable(&sleeper->schedule_file);
        sleeper->schedule_file = -1;
    }
}

/* Returns whether it is worth going on to further threads. */
static bool add_sleepers(struct sleepers *sleepers, struct target *target,
                         struct candidate_scan scan, size_t count, struct sleep_filter filter) {
    AUTO_FREE struct candidate *candidates = scan.candidates = calloc(count, sizeof *candidates);
    if (!candidates)
        return false;
    share_work(count, LEAST_TO_OPEN, read_candidates, &scan);
    enum sleep_verdict verdict = LEAVE_ASLEEP;
    for (struct candidate *each = candidates; each < candidates + count; each++) {
        struct sleeper *slot = NULL;
        struct cpu_reading *reading =
            each->sleeper.schedule.runs ? ARRAY_PUSH(scan.readings) : NULL;
        if (reading)
            *reading = (struct cpu_reading){each->sleeper.id, each->sleeper.schedule.cpu_ns};
        /* The stopper has a rule of its own for the main thread. */
        if (verdict != STOP_ALL_THE_REST && each->sleeper.id != target->pid && each->call.pc &&
            is_long_wait(target, &each->call) &&
            (verdict = filter.decide(filter.context, each->call.pc, each->call.sp)) == LEAVE_ASLEEP)
            slot = ARRAY_PUSH(&sleepers->list);
        each->sleeper.pc = each->call.pc;
        each->sleeper.sp = each->call.sp;
        each->sleeper.call = summarize_call(&each->call);
        if (slot)
            *slot = each->sleeper;
        else
            close_variable(&each->sleeper.schedule_file);
    }
    return verdict != STOP_ALL_THE_REST;
}

void sleepers_init(struct sleepers *sleepers, int process) {
    size_t most_files = 2 * procfs_thread_count(process);
    *sleepers = (struct sleepers){
        .process = process, .descriptor_limit = procfs_reserve_descriptors(process, most_files)};
}

void sleepers_find(struct sleepers *sleepers, struct target *target, struct sleep_filter filter,
                   cpu_readings *readings) {
    procfs_list_threads(sleepers->process, &sleepers->listed);
    struct candidate_scan scan = {sleepers->process, sleepers->descriptor_limit, NULL, NULL,
                                  readings};
    size_t end = MIN(sleepers->listed.count, (size_t)MAX(scan.descriptor_limit, 0));
    for (size_t begin = 0, count = FIRST_ROUND; begin < end; begin += count, count = end) {
        scan.ids = sleepers->listed.items + begin;
        if (!add_sleepers(sleepers, target, scan, MIN(count, end - begin), filter))
            break;
    }
    sleepers->sorted_count = sleepers->list.count;
}

bool sleepers_add_in_call(struct sleepers *sleepers, int id) {
    struct sleeper sleeper = {
        .id = id, .schedule_file = procfs_open_schedule(sleepers->process, id), .is_in_call = true};
    struct blocked_call call;
    procfs_read_schedule(sleeper.schedule_file, &sleeper.schedule);
    bool is_blocked = procfs_blocked_call(sleepers->process, id, &call);
    sleeper.pc = call.pc;
    sleeper.sp = call.sp;
    sleeper.call = summarize_call(&call);
    if (!is_blocked || sleeper.schedule_file >= sleepers->descriptor_limit) {
        close_variable(&sleeper.schedule_file);
        sleeper.schedule_file = -1;
    }
    if (is_blocked && ARRAY_APPEND(&sleepers->list, &sleeper, 1))
        return true;
    close_variable(&sleeper.schedule_file);
    return false;
}

void sleepers_sort(struct sleepers *sleepers) {
    if (sleepers->sorted_count < sleepers->list.count)
        qsort(sleepers->list.items, sleepers->list.count, sizeof(struct sleeper),
              compare_thread_ids);
    sleepers->sorted_count = sleepers->list.count;
}

bool sleepers_include(const struct sleepers *sleepers, int id) {
    return sleepers->sorted_count && bsearch(&id, sleepers->list.items, sleepers->sorted_count,
                                             sizeof(struct sleeper), compare_thread_ids);
}

static bool has_run(int process, const struct sleeper *sleeper) {
    struct schedule now;
    struct blocked_call call;
    if (!sleeper->schedule.runs) /* this kernel keeps no account, so its position must do */
        return !procfs_blocked_call(process, sleeper->id, &call) || call.pc != sleeper->pc ||
               call.sp != sleeper->sp;
    AUTO_CLOSE int reopened =
        sleeper->schedule_file < 0 ? procfs_open_schedule(process, sleeper->id) : -1;
    return !procfs_read_schedule(MAX(sleeper->schedule_file, reopened), &now) ||
           !same_schedule(now, sleeper->schedule);
}

static void mark_woken(void *context, size_t begin, size_t end) {
    struct sleepers *sleepers = context;
    for (size_t i = begin; i < end; i++)
        sleepers->list.items[i].is_dropped = has_run(sleepers->process, &sleepers->list.items[i]);
}

static bool drop_marked(struct sleepers *sleepers) {
    size_t count = sleepers->list.count;
    sleepers->list.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (sleepers->list.items[i].is_dropped)
            close_variable(&sleepers->list.items[i].schedule_file);
        else
            sleepers->list.items[sleepers->list.count++] = sleepers->list.items[i];
    }
    sleepers->sorted_count = sleepers->list.count;
    return sleepers->list.count < count;
}

bool sleepers_drop_woken(struct sleepers *sleepers) {
    share_work(sleepers->list.count, LEAST_TO_READ, mark_woken, sleepers);
    return drop_marked(sleepers);
}

void sleepers_drop_stoppable(struct sleepers *sleepers) {
    for (size_t i = 0; i < sleepers->list.count; i++)
        sleepers->list.items[i].is_dropped = !sleepers->list.items[i].is_in_call;
    drop_marked(sleepers);
}

static void close_all(void *items, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++)
        close_variable(&((struct sleeper *)items)[i].schedule_file);
}

void sleepers_clear(struct sleepers *sleepers) {
    share_work(sleepers->list.count, LEAST_TO_READ, close_all, sleepers->list.items);
    free(sleepers->list.items);
    free(sleepers->listed.items);
    *sleepers = (struct sleepers){0};
}

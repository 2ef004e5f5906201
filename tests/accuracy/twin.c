#include "twin.h"

#include <sched.h>

#include "target/process/procfs.h"

/* Long enough for a collection or an unloading to fall between a stop and its decoding. */
#define LONGEST_DELAY_US 20000

struct target *real_process_open(int pid, struct error *error) __asm__("__real_process_open");
struct target *watched_process_open(int pid, struct error *error) __asm__("__wrap_process_open");

static const struct target_operations *real;
static struct target_operations watched_operations, twin_operations;
static struct target *watched;
static struct debuggee *twin;
static const struct dump *last_dump;
static unsigned stop_count, seed = 1;
static bool is_stopped, wakes;
static int woken_id;

/* HotSpot's handler for this signal does nothing. Returns once the thread has run. */
static void wake_a_sleeper(const struct target *target) {
    const struct target_thread *last = &target->threads.items[target->threads.count - 1];
    AUTO_CLOSE int process = procfs_open(target->pid);
    AUTO_CLOSE int file = procfs_open_schedule(process, last->id);
    struct schedule before, now;
    if (!last->asleep || !procfs_read_schedule(file, &before))
        return;
    woken_id = last->id;
    tgkill(target->pid, woken_id, SIGPIPE);
    while (procfs_read_schedule(file, &now) && same_schedule(before, now))
        sched_yield();
}

static void report_woken(const struct target *target) {
    for (size_t i = 0; i < target->threads.count; i++)
        if (target->threads.items[i].id == woken_id)
            printf("woken\t%s\n", target->threads.items[i].stopped ? "stopped" : "overlooked");
    woken_id = 0;
}

static bool count_stop(struct target *target, const struct stop_options *options,
                       struct error *error) {
    bool is_first = !is_stopped;
    stop_count += is_first;
    is_stopped = real->stop(target, options, error);
    if (is_stopped && is_first && wakes)
        wake_a_sleeper(target);
    return is_stopped;
}

static void show_twin_and_resume(struct target *target) {
    struct error error;
    bool shows = is_stopped && twin;
    is_stopped = false;
    report_woken(target);
    if (shows) {
        struct hold hold = {0};
        last_dump = hold_begin(&hold, debuggee_stop(twin), &error)
                        ? debuggee_dump(twin, &(struct dump_request){0}, &error)
                        : NULL;
        hold_end(&hold);
        if (!last_dump)
            abort();
        /* A sleeper may wake after our copy has been validated, and so mislead only the twin. */
        last_dump = real->sleeper_woke(target) ? NULL : last_dump;
    }
    real->resume(target);
    if (shows && rand_r(&seed) % 4 == 0)
        usleep((unsigned)rand_r(&seed) % LONGEST_DELAY_US);
}

static bool share_stop(struct target *target, const struct stop_options *options,
                       struct error *error) {
    (void)options;
    target->signature_mask = watched->signature_mask;
    target->threads.count = 0;
    for (size_t i = 0; i < watched->threads.count; i++) {
        struct target_thread *thread = ARRAY_PUSH(&target->threads);
        if (!thread)
            return error_no_memory(error);
        *thread = watched->threads.items[i];
    }
    return true;
}

struct target *watched_process_open(int pid, struct error *error) {
    struct target *target = real_process_open(pid, error);
    if (!target)
        return NULL;
    real = target->operations;
    watched_operations = twin_operations = *real;
    watched_operations.stop = count_stop;
    watched_operations.resume = show_twin_and_resume;
    twin_operations.stop = share_stop;
    target->operations = watched ? &twin_operations : &watched_operations;
    watched = watched ?: target;
    return target;
}

struct debuggee *twin_open(int pid, bool compare, struct error *error) {
    struct debuggee_options options = {.pid = pid};
    struct debuggee *debuggee = debuggee_open(&options, error);
    if (debuggee && compare && !(twin = debuggee_open(&options, error))) {
        debuggee_close(debuggee);
        return NULL;
    }
    return debuggee;
}

void twin_wake_sleepers(void) {
    wakes = true;
}

void twin_close(struct debuggee *debuggee) {
    debuggee_close(debuggee);
    debuggee_close(twin);
}

const struct dump *twin_dump(void) {
    return last_dump;
}

unsigned twin_take_stop_count(void) {
    unsigned count = stop_count;
    stop_count = 0;
    return count;
}

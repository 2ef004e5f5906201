#include "profile/roster.h"

#include "target/process/process.h"

#define IDLE_AFTER_US 2000000

static void free_thread(struct sampled_thread *thread) {
    close_variable(&thread->schedule_file);
    free(thread->stand_ins.items);
    free(thread);
}

bool roster_read(const struct roster *roster, struct sampled_thread *thread) {
    AUTO_CLOSE int reopened =
        thread->schedule_file < 0 ? procfs_open_schedule(roster->process, thread->id) : -1;
    struct schedule now;
    thread->has_exited |= !procfs_read_schedule(MAX(thread->schedule_file, reopened), &now);
    if (thread->has_exited || same_schedule(now, thread->schedule))
        return thread->has_exited;
    thread->schedule = now;
    thread->ran_us = monotonic_us();
    thread->is_at_rest = false;
    return true;
}

/* One that has yet to run is left for later. */
static void add_thread(struct roster *roster, int id) {
    struct sampled_thread *thread = calloc(1, sizeof *thread);
    if (!thread)
        return;
    thread->id = id;
    thread->schedule_file = procfs_open_schedule(roster->process, id);
    if (thread->schedule_file >= roster->descriptor_limit) {
        close_variable(&thread->schedule_file);
        thread->schedule_file = -1;
    }
    roster_read(roster, thread);
    struct sampled_thread **slot = thread->has_exited ? NULL : ARRAY_PUSH(&roster->threads);
    if (slot)
        *slot = thread;
    else
        free_thread(thread);
}

static int compare_threads(const void *left, const void *right) {
    return (*(struct sampled_thread *const *)left)->id -
           (*(struct sampled_thread *const *)right)->id;
}

static int compare_with_id(const void *id, const void *thread) {
    return *(const int *)id - (*(struct sampled_thread *const *)thread)->id;
}

struct sampled_thread *roster_find(const struct roster *roster, int id) {
    struct sampled_thread **found = roster->threads.count
                                        ? bsearch(&id, roster->threads.items, roster->threads.count,
                                                  sizeof(void *), compare_with_id)
                                        : NULL;
    return found ? *found : NULL;
}

struct sampled_thread *roster_add(struct roster *roster, int id) {
    size_t known = roster->threads.count;
    if (known < MAX_THREADS && !roster_find(roster, id))
        add_thread(roster, id);
    if (known && roster->threads.count > known && id < roster->threads.items[known - 1]->id)
        qsort(roster->threads.items, roster->threads.count, sizeof(void *), compare_threads);
    return roster_find(roster, id);
}

static void add_new_threads(struct roster *roster) {
    thread_ids ids = {0};
    procfs_list_threads(roster->process, &ids);
    size_t known = roster->threads.count, next = 0;
    for (size_t i = 0; i < MIN(ids.count, MAX_THREADS); i++) {
        while (next < known && roster->threads.items[next]->id < ids.items[i])
            next++;
        if (next == known || roster->threads.items[next]->id != ids.items[i])
            add_thread(roster, ids.items[i]);
    }
    free(ids.items);
    if (roster->threads.count > known)
        qsort(roster->threads.items, roster->threads.count, sizeof(void *), compare_threads);
}

static void read_threads(struct roster *roster, uint64_t now_us, bool idle_ones) {
    for (size_t i = 0; i < roster->threads.count; i++) {
        struct sampled_thread *thread = roster->threads.items[i];
        if ((!thread->ran_us || thread->ran_us + IDLE_AFTER_US < now_us) == idle_ones)
            roster_read(roster, thread);
    }
}

/* The kernel adds up the threads' times far faster than we could read them. */
static bool find_unexplained(const struct roster *roster, uint64_t *unexplained_ns) {
    struct timespec used;
    if (clock_gettime(roster->process_clock, &used) != 0)
        return false;
    *unexplained_ns =
        (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec - roster->retired_ns;
    for (size_t i = 0; i < roster->threads.count; i++)
        *unexplained_ns -= roster->threads.items[i]->schedule.cpu_ns;
    return true;
}

static bool has_every_thread(const struct roster *roster) {
    size_t living = 0;
    for (size_t i = 0; i < roster->threads.count; i++)
        living += !roster->threads.items[i]->has_exited;
    return living == procfs_thread_count(roster->process);
}

/* A busy thread's time may move on between the two readings, so they get a second try. */
static bool busy_threads_explain_all(struct roster *roster, uint64_t now_us) {
    for (unsigned tries = 0; tries < 2; tries++) {
        uint64_t unexplained_ns;
        read_threads(roster, now_us, false);
        if (find_unexplained(roster, &unexplained_ns) && unexplained_ns == roster->unexplained_ns)
            return true;
    }
    return false;
}

void roster_update(struct roster *roster, bool reads_all) {
    uint64_t now_us = monotonic_us(), unexplained_ns = roster->unexplained_ns;
    if (!reads_all && busy_threads_explain_all(roster, now_us) && has_every_thread(roster))
        return;
    read_threads(roster, now_us, true);
    if (!has_every_thread(roster))
        add_new_threads(roster);
    /* The busy ones come last, so that the total is read before they have moved on. */
    read_threads(roster, now_us, false);
    find_unexplained(roster, &roster->unexplained_ns);
    roster->is_in_doubt = roster->unexplained_ns != unexplained_ns;
}

void roster_remove_exited(struct roster *roster,
                          void (*retire)(void *context, struct sampled_thread *thread),
                          void *context) {
    /* The list stays whole meanwhile, since retiring one may look up others. */
    for (size_t i = 0; i < roster->threads.count; i++) {
        struct sampled_thread *thread = roster->threads.items[i];
        if (thread->has_exited && thread->step == STEP_NONE && !thread->queued)
            retire(context, thread);
    }
    size_t kept = 0;
    for (size_t i = 0; i < roster->threads.count; i++) {
        struct sampled_thread *thread = roster->threads.items[i];
        if (!thread->is_retired || thread->queued) {
            roster->threads.items[kept++] = thread;
            continue;
        }
        roster->retired_ns += thread->schedule.cpu_ns;
        free_thread(thread);
    }
    roster->threads.count = kept;
}

bool roster_init(struct roster *roster, struct target *target, struct error *error) {
    *roster = (struct roster){.process = process_directory(target)};
    size_t count = procfs_thread_count(roster->process);
    if (!check_thread_count(target, count, error))
        return false;
    roster->descriptor_limit = procfs_reserve_descriptors(roster->process, 2 * count);
    if (clock_getcpuclockid(target->pid, &roster->process_clock) == 0)
        add_new_threads(roster);
    for (size_t i = 0; i < roster->threads.count; i++)
        roster->threads.items[i]->ran_us = 0;
    if (!target->operations->check_alive(target, error))
        return false;
    return (roster->threads.count && find_unexplained(roster, &roster->unexplained_ns)) ||
           error_set(error, ERROR_UNSUPPORTED,
                     "this kernel does not show each thread's CPU time in /proc/%d/schedstat "
                     "(CONFIG_SCHED_INFO): use stack --count N --format folded instead",
                     target->pid);
}

void roster_deinit(struct roster *roster) {
    for (size_t i = 0; i < roster->threads.count; i++)
        free_thread(roster->threads.items[i]);
    free(roster->threads.items);
}

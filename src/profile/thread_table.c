#include "profile/thread_table.h"

#include "target/process/process.h"

#define IDLE_AFTER_US 2000000

static void free_thread(struct sampled_thread *thread) {
    close_variable(&thread->schedule_file);
    free(thread->stand_ins.items);
    free(thread);
}

bool thread_table_read(const struct thread_table *table, struct sampled_thread *thread) {
    AUTO_CLOSE int reopened =
        thread->schedule_file < 0 ? procfs_open_schedule(table->process, thread->id) : -1;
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
static void add_thread(struct thread_table *table, int id) {
    struct sampled_thread *thread = calloc(1, sizeof *thread);
    if (!thread)
        return;
    thread->id = id;
    thread->schedule_file = procfs_open_schedule(table->process, id);
    if (thread->schedule_file >= table->descriptor_limit) {
        close_variable(&thread->schedule_file);
        thread->schedule_file = -1;
    }
    thread_table_read(table, thread);
    struct sampled_thread **slot = thread->has_exited ? NULL : ARRAY_PUSH(&table->threads);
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

struct sampled_thread *thread_table_find(const struct thread_table *table, int id) {
    struct sampled_thread **found = table->threads.count
                                        ? bsearch(&id, table->threads.items, table->threads.count,
                                                  sizeof(void *), compare_with_id)
                                        : NULL;
    return found ? *found : NULL;
}

struct sampled_thread *thread_table_add(struct thread_table *table, int id) {
    size_t known = table->threads.count;
    if (known < MAX_THREADS && !thread_table_find(table, id))
        add_thread(table, id);
    if (known && table->threads.count > known && id < table->threads.items[known - 1]->id)
        qsort(table->threads.items, table->threads.count, sizeof(void *), compare_threads);
    return thread_table_find(table, id);
}

static void add_new_threads(struct thread_table *table) {
    thread_ids ids = {0};
    procfs_list_threads(table->process, &ids);
    size_t known = table->threads.count, next = 0;
    for (size_t i = 0; i < MIN(ids.count, MAX_THREADS); i++) {
        while (next < known && table->threads.items[next]->id < ids.items[i])
            next++;
        if (next == known || table->threads.items[next]->id != ids.items[i])
            add_thread(table, ids.items[i]);
    }
    free(ids.items);
    if (table->threads.count > known)
        qsort(table->threads.items, table->threads.count, sizeof(void *), compare_threads);
}

static void read_threads(struct thread_table *table, uint64_t now_us, bool idle_ones) {
    for (size_t i = 0; i < table->threads.count; i++) {
        struct sampled_thread *thread = table->threads.items[i];
        if ((!thread->ran_us || thread->ran_us + IDLE_AFTER_US < now_us) == idle_ones)
            thread_table_read(table, thread);
    }
}

/* The kernel adds up the threads' times far faster than we could read them. */
static bool find_unexplained(const struct thread_table *table, uint64_t *unexplained_ns) {
    struct timespec used;
    if (clock_gettime(table->process_clock, &used) != 0)
        return false;
    *unexplained_ns =
        (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec - table->retired_ns;
    for (size_t i = 0; i < table->threads.count; i++)
        *unexplained_ns -= table->threads.items[i]->schedule.cpu_ns;
    return true;
}

static bool has_every_thread(const struct thread_table *table) {
    size_t living = 0;
    for (size_t i = 0; i < table->threads.count; i++)
        living += !table->threads.items[i]->has_exited;
    return living == procfs_thread_count(table->process);
}

/* A busy thread's time may move on between the two readings, so they get a second try. */
static bool busy_threads_explain_all(struct thread_table *table, uint64_t now_us) {
    for (unsigned tries = 0; tries < 2; tries++) {
        uint64_t unexplained_ns;
        read_threads(table, now_us, false);
        if (find_unexplained(table, &unexplained_ns) && unexplained_ns == table->unexplained_ns)
            return true;
    }
    return false;
}

void thread_table_update(struct thread_table *table, bool reads_all) {
    uint64_t now_us = monotonic_us(), unexplained_ns = table->unexplained_ns;
    if (!reads_all && busy_threads_explain_all(table, now_us) && has_every_thread(table))
        return;
    read_threads(table, now_us, true);
    if (!has_every_thread(table))
        add_new_threads(table);
    /* The busy ones come last, so that the total is read before they have moved on. */
    read_threads(table, now_us, false);
    find_unexplained(table, &table->unexplained_ns);
    table->is_in_doubt = table->unexplained_ns != unexplained_ns;
}

void thread_table_remove_exited(struct thread_table *table,
                                void (*retire)(void *context, struct sampled_thread *thread),
                                void *context) {
    /* The list stays whole meanwhile, since retiring one may look up others. */
    for (size_t i = 0; i < table->threads.count; i++) {
        struct sampled_thread *thread = table->threads.items[i];
        if (thread->has_exited && thread->step == STEP_NONE && !thread->queued)
            retire(context, thread);
    }
    size_t kept = 0;
    for (size_t i = 0; i < table->threads.count; i++) {
        struct sampled_thread *thread = table->threads.items[i];
        if (!thread->is_retired || thread->queued) {
            table->threads.items[kept++] = thread;
            continue;
        }
        table->retired_ns += thread->schedule.cpu_ns;
        free_thread(thread);
    }
    table->threads.count = kept;
}

bool thread_table_init(struct thread_table *table, struct target *target, struct error *error) {
    *table = (struct thread_table){.process = process_directory(target)};
    size_t count = procfs_thread_count(table->process);
    if (!check_thread_count(target, count, error))
        return false;
    table->descriptor_limit = procfs_reserve_descriptors(table->process, 2 * count);
    if (clock_getcpuclockid(target->pid, &table->process_clock) == 0)
        add_new_threads(table);
    for (size_t i = 0; i < table->threads.count; i++)
        table->threads.items[i]->ran_us = 0;
    if (!target->operations->check_alive(target, error))
        return false;
    return (table->threads.count && find_unexplained(table, &table->unexplained_ns)) ||
           error_set(error, ERROR_UNSUPPORTED,
                     "this kernel does not show each thread's CPU time in /proc/%d/schedstat "
                     "(CONFIG_SCHED_INFO): use stack --count N --format folded instead",
                     target->pid);
}

void thread_table_deinit(struct thread_table *table) {
    for (size_t i = 0; i < table->threads.count; i++)
        free_thread(table->threads.items[i]);
    free(table->threads.items);
}

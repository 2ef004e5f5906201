#include "target/process/stopper.h"

#include "target/process/loose_threads.h"
#include "target/process/system_calls.h"
#include "target/process/traced_thread.h"

/* A runnable thread stops within microseconds of getting a processor; after this, look less often.
 */
#define SPIN_US 2000
/* Threads that are left running can go on starting others. */
#define MAX_ROUNDS 32

/* The items begin with a thread's id, and are sorted by it. */
static bool includes(const void *items, size_t count, size_t item_size, int id) {
    return count && bsearch(&id, items, count, item_size, compare_thread_ids);
}

static bool is_known(const struct stopper *stopper, size_t sorted_count, int id) {
    const struct target_thread *threads = stopper->interrupter.target->threads.items;
    return includes(threads, sorted_count, sizeof *threads, id) ||
           sleepers_include(stopper->sleepers, id) ||
           includes(stopper->spared.items, stopper->spared.count, sizeof(struct loose_thread), id);
}

/* Reads the threads from `first` on as they stop. Those that exit instead get id 0. */
static bool await_stops(struct stopper *stopper, size_t first) {
    struct target *target = stopper->interrupter.target;
    for (uint64_t spin_until = monotonic_us() + SPIN_US;;) {
        uint64_t now = monotonic_us();
        size_t waiting = 0;
        for (size_t i = first; i < target->threads.count; i++) {
            struct target_thread *thread = &target->threads.items[i];
            if (thread->stopped || !thread->id)
                continue;
            if (traced_thread_read(target->arch, thread))
                thread->cut_call = thread->was_stopped ? NULL : call_cut_short(target, thread);
            else if (now > spin_until &&
                     procfs_thread_gone(stopper->interrupter.process, thread->id))
                thread->id = 0;
            else
                waiting++;
        }
        if (stop_is_cancelled(&stopper->options))
            return error_set(&stopper->error, ERROR_CANCELLED, "cancelled");
        if (!waiting || (now > stopper->deadline_us && now > spin_until))
            return true;
        usleep(now > spin_until ? NAP_US : SHORT_NAP_US); /* it may need our processor */
    }
}

static void drop_exited_and_sort(struct target *target) {
    size_t kept = 0;
    bool sorted = true;
    for (size_t i = 0; i < target->threads.count; i++) {
        const struct target_thread *thread = &target->threads.items[i];
        if (!thread->id)
            continue;
        sorted &= !kept || target->threads.items[kept - 1].id < thread->id;
        target->threads.items[kept++] = *thread;
    }
    target->threads.count = kept;
    if (!sorted)
        qsort(target->threads.items, kept, sizeof(struct target_thread), compare_thread_ids);
}

static bool add_new_threads(struct stopper *stopper, thread_ids ids) {
    struct target *target = stopper->interrupter.target;
    bool succeeded = check_thread_count(target, ids.count, &stopper->error);
    for (size_t i = 0; succeeded && i < ids.count; i++)
        if (!is_known(stopper, target->threads.count, ids.items[i]) &&
            !(ids.items[i] == target->pid && stopper->main_thread_exited))
            succeeded = add_loose(
                stopper, &stopper->pending,
                (struct loose_thread){.interrupt = {.id = ids.items[i], .call_file = -1}});
    return succeeded;
}

/* Those that were spared get another look once they have run. */
static bool add_spared_again(struct stopper *stopper, bool with_running) {
    size_t kept = 0;
    for (size_t i = 0; i < stopper->spared.count; i++) {
        struct loose_thread thread = stopper->spared.items[i];
        if (thread.is_running ? !with_running
                              : sleepers_include(stopper->sleepers, thread.interrupt.id))
            stopper->spared.items[kept++] = thread;
        else if (!add_loose(stopper, &stopper->pending, thread))
            return false;
    }
    stopper->spared.count = kept;
    return true;
}

static bool all_threads_known(const struct stopper *stopper) {
    size_t known = stopper->interrupter.target->threads.count + stopper->sleepers->list.count +
                   stopper->main_thread_exited;
    for (size_t i = 0; i < stopper->spared.count; i++)
        known += stopper->spared.items[i].is_running;
    return procfs_thread_count(stopper->interrupter.process) == known;
}

static bool list_running_threads(struct stopper *stopper) {
    for (size_t i = 0; i < stopper->spared.count; i++) {
        struct target_thread thread = {.id = stopper->spared.items[i].interrupt.id,
                                       .left_running = true};
        if (stopper->spared.items[i].is_running &&
            !ARRAY_APPEND(&stopper->interrupter.target->threads, &thread, 1))
            return error_no_memory(&stopper->error);
    }
    return true;
}

/* Stopped threads start no others, so this ends when a scan finds nothing new. */
bool stopper_stop_all(struct stopper *stopper) {
    struct target *target = stopper->interrupter.target;
    target->threads.count = stopper->thread_count;
    stopper->moving_us = 0;
    bool scans = !stopper->sleepers->listed.count;
    unsigned rounds = 0;
    do {
        thread_ids scanned = {0};
        if (++rounds > 2) /* a sleeper may have woken, and be starting threads */
            sleepers_drop_woken(stopper->sleepers);
        if (scans)
            procfs_list_threads(stopper->interrupter.process, &scanned);
        size_t first = target->threads.count;
        bool added = add_new_threads(stopper, scans ? scanned : stopper->sleepers->listed) &&
                     add_spared_again(stopper, rounds == 1);
        free(scanned.items);
        size_t spared = stopper->spared.count;
        stopper->thread_vanished = false;
        if (!added || !interrupt_pending(stopper))
            return false;
        if (scans && target->threads.count == first && stopper->spared.count == spared &&
            !stopper->thread_vanished)
            break;
        scans = true;
        if (!await_stops(stopper, first))
            return false;
        drop_exited_and_sort(target);
    } while (!all_threads_known(stopper) && (rounds < MAX_ROUNDS || !stopper->spared.count));
    traced_threads_read_optional(target, target->threads.items, target->threads.count);
    stopper->thread_count = target->threads.count;
    if (!target->threads.count && !stopper->spared.count)
        return error_set(&stopper->error, ERROR_NO_TARGET, "process %d has exited", target->pid);
    return list_running_threads(stopper);
}

void stopper_let_run(struct stopper *stopper) {
    struct target *target = stopper->interrupter.target;
    target->threads.count = stopper->thread_count;
    for (size_t i = 0; i < target->threads.count; i++) {
        struct target_thread *thread = &target->threads.items[i];
        if (thread->may_run && thread->stopped && thread->id != target->pid) {
            traced_thread_detach(thread->id);
            thread->id = 0;
        }
    }
    drop_exited_and_sort(target);
    stopper->thread_count = target->threads.count;
}

void stopper_note_late_cut(struct stopper *stopper) {
    struct target *target = stopper->interrupter.target;
    for (size_t i = 0; i < stopper->spared.count && !target->late_cut.cut_call; i++) {
        struct target_thread thread = {.id = stopper->spared.items[i].interrupt.id};
        if (stopper->spared.items[i].is_interrupted && traced_thread_read(target->arch, &thread) &&
            (thread.cut_call = call_cut_short(target, &thread)))
            target->late_cut = thread;
    }
}

void stopper_deinit(struct stopper *stopper) {
    for (size_t i = 0; i < stopper->call_files.count; i++)
        close(stopper->call_files.items[i]);
    free(stopper->call_files.items);
    free(stopper->pending.items);
    free(stopper->spared.items);
}

#include "session/stop.h"

#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "native/symbols.h"

void warn_of_cut_call(struct warnings *warnings, const struct target_thread *thread) {
    if (thread->cut_call)
        warnings_add(warnings,
                     "thread %d entered %s just as it was stopped, and that call may have been cut "
                     "short",
                     thread->id, thread->cut_call);
}

bool stop_threads(struct stop *stop, struct sleep_filter filter, struct error *error) {
    struct target *target = stop->jvm->target;
    struct warnings *warnings = stop->jvm->modules->warnings;
    struct stop_options options = stop->options;
    options.filter = filter;
    options.tracker = running_code_tracker(&stop->running_code);
    if (!target->can.run)
        return true;
    if (!stop->is_stopped)
        log_defer();
    stop->is_stopped = true;
    if (!target->operations->stop(target, &options, error))
        return false;
    size_t stopped = 0, asleep = 0;
    for (size_t i = 0; i < target->threads.count; i++) {
        const struct target_thread *thread = &target->threads.items[i];
        stopped += thread->stopped;
        asleep += thread->asleep;
        warn_of_cut_call(warnings, thread);
        if (thread->left_running)
            log_debug("stop: thread %d is left running, as it may be in a system call", thread->id);
        if (!thread->stopped && !is_left_alone(thread))
            warnings_add(warnings,
                         "thread %d did not stop within %u ms, as it is blocked in the kernel: its "
                         "stack is read as it stands",
                         thread->id, options.timeout_ms);
    }
    log_debug("stop: of %zu threads, %zu are stopped and %zu are left asleep",
              target->threads.count, stopped, asleep);
    return true;
}

static void warn_of_hidden_calls(struct warnings *warnings, const struct target *target) {
    bool has_left_any = false;
    for (size_t i = 0; i < target->threads.count; i++)
        has_left_any |= target->threads.items[i].left_running;
    if (has_left_any && access("/proc/self/syscall", F_OK) != 0 && errno == ENOENT &&
        access("/proc/self", F_OK) == 0)
        warnings_add(warnings,
                     "this kernel has no /proc/PID/syscall, as under gVisor: a thread in "
                     "native code may be running or blocked, and lacks its native frames");
}

void stop_release(struct stop *stop) {
    struct target *target = stop->jvm->target;
    if (!stop->is_stopped)
        return;
    target->last_pause_us = 0;
    target->late_cut.cut_call = NULL;
    target->operations->resume(target);
    warn_of_hidden_calls(stop->jvm->modules->warnings, target);
    warn_of_cut_call(stop->jvm->modules->warnings, &target->late_cut);
    stop->pause_us += target->last_pause_us;
    stop->released_us = monotonic_us();
    stop->is_stopped = false;
    stop->held_since_ns = stop->holds = 0;
    log_debug("stop: released after %" PRIu64 " us", target->last_pause_us);
    log_flush();
}

void stop_end(struct stop *stop) {
    if (!stop->holds)
        stop_release(stop);
}

void open_files_before_hold(struct modules *modules) {
    for (size_t i = 0; modules->target->can.run && i < modules->loaded.count; i++)
        module_index_symbols(modules->loaded.items[i].module);
}

static bool stop_for_hold(struct stop *stop, struct error *error) {
    AUTO_VIEW struct view view;
    struct java_threads threads = {0};
    open_files_before_hold(stop->jvm->modules);
    view_open(&view, stop->jvm, NULL);
    java_threads_read(&view, &threads);
    running_code_learn(&stop->running_code, &view, &threads);
    free(threads.list.items);
    if (!stop_threads(stop, (struct sleep_filter){0}, error)) {
        stop_release(stop);
        return false;
    }
    stop->held_since_ns = monotonic_ns();
    return true;
}

bool hold_begin(struct hold *hold, struct stop *stop, struct error *error) {
    if (!stop->jvm->target->can.run || hold_is_active(hold))
        return true;
    if (!stop->holds && !stop_for_hold(stop, error))
        return false;
    stop->holds++;
    *hold = (struct hold){stop, stop->held_since_ns};
    return true;
}

void hold_end(struct hold *hold) {
    if (hold_is_active(hold)) {
        hold->stop->holds--;
        stop_end(hold->stop);
    }
    *hold = (struct hold){0};
}

#include "session/dumping.h"

#include "session/crash.h"
#include "session/thread_list.h"
#include "target/snapshot/snapshot.h"

bool dump_prepare(struct debuggee *debuggee, const struct dump_request *request,
                  struct decoder *decoder, struct error *error) {
    struct target *target = debuggee->target;
    if (request->unwinder == UNWINDER_LIBUNWIND && target->arch != arch_host())
        return error_set(error, ERROR_UNSUPPORTED,
                         "libunwind cannot read an %s core on %s: use --unwinder libdw",
                         target->arch->name, arch_host()->name);
    if (request->locals && !check_has_heap(target, "the values of variables", error))
        return false;
    kernel_stacks_clear(&debuggee->kernel_stacks);
    if (request->kernel_frames && !debuggee_runs(debuggee))
        warnings_add(&debuggee->warnings, "the kernel's frames are left out: %s",
                     target->can.run ? "a held thread has left its call; try resume first"
                                     : "a core has none");
    else if (request->kernel_frames)
        kernel_stacks_read(&debuggee->kernel_stacks, target, &debuggee->warnings);
    decoder->needs_modules = request->details;
    decoder->needs_stacks = !request->threads_only;
    decoder->holds |= request->locals;
    decoder->needs_locks |= request->locks || request->locals;
    decoder->needs_all_registers = request->unwinder == UNWINDER_LIBUNWIND;
    return true;
}

bool is_selected(const struct dump_request *request, const struct thread_stack *thread) {
    return !request->select || request->select(thread, request->select_context);
}

static void start_dump(struct debuggee *debuggee, struct walker *walker,
                       const struct thread_stack *threads) {
    struct view *view = &debuggee->view;
    const typeof(view->layout->field) *field = &view->layout->field;
    debuggee->dump = (struct dump){.jvm = &debuggee->summary,
                                   .thread_list = field->thread_array_items.size &&
                                                          !view->jvm->has_rebuilt_thread_list
                                                      ? view_pointer(view, 0, field->thread_array)
                                                      : 0,
                                   .time = target_time(debuggee->target),
                                   .is_of_core = !debuggee->target->can.run};
    const struct snapshot *snapshot = debuggee->target->snapshot;
    debuggee->dump.is_time_of_file =
        snapshot ? snapshot->saved->is_time_of_file : debuggee->dump.is_of_core;
    if (!target_crashed(debuggee->target))
        return;
    debuggee->crashed_thread = threads[0];
    walker_walk(walker, debuggee->capture.threads.items, &debuggee->crashed_thread);
    debuggee->crash =
        describe_crash(view, debuggee->capture.threads.items, &debuggee->crashed_thread);
    debuggee->dump.crash = &debuggee->crash;
}

struct walker dump_walker(struct debuggee *debuggee, const struct dump_request *request) {
    return (struct walker){.view = &debuggee->view,
                           .prefer_libunwind = request->unwinder == UNWINDER_LIBUNWIND,
                           .reads_locks = debuggee->capture.reads_waits,
                           .reads_locals = request->locals && debuggee->view.is_still};
}

bool dump_walk(struct debuggee *debuggee, struct walker *walker, const struct dump_request *request,
               bool walks_all, struct thread_stack *threads, bool *worth_retrying,
               struct error *error) {
    struct capture *capture = &debuggee->capture;
    if (!capture->threads.count)
        return error_set(error, ERROR_BAD_DATA,
                         "no thread is left in the core: it is truncated or damaged");
    start_dump(debuggee, walker, threads);
    for (size_t i = 0; i < capture->threads.count; i++) {
        struct captured_thread *captured = &capture->threads.items[i];
        if (!check_not_cancelled(debuggee, error))
            return false;
        /* A collector that is moving objects can hide a name, and so also a selected thread. */
        *worth_retrying |= captured->java && !captured->java->name && capture->heap.collecting &&
                           !(walker->view->is_still && walker->reads_locks);
        if (request->threads_only || !(walks_all || is_selected(request, &threads[i])))
            continue;
        captured->kernel =
            kernel_frames_of(&debuggee->kernel_stacks, debuggee->target->arch, &captured->os);
        *worth_retrying |= walker_walk(walker, captured, &threads[i]);
        if (request->details)
            add_thread_details(&debuggee->view, captured, &threads[i]);
    }
    return true;
}

const struct dump *dump_finish(struct debuggee *debuggee, const struct dump_request *request) {
    if (request->cpu_times) /* the threads are the debuggee's own */
        add_cpu_times(debuggee->target, (struct thread_stack *)debuggee->dump.threads,
                      debuggee->dump.thread_count);
    debuggee->dump.has_pause = debuggee_runs(debuggee);
    debuggee->dump.pause_us = debuggee->stop.pause_us;
    return &debuggee->dump;
}

static bool decode_dump(struct debuggee *debuggee, struct thread_stack *threads, void *request,
                        bool *worth_retrying, struct error *error) {
    AUTO_WALKER struct walker walker = dump_walker(debuggee, request);
    if (!dump_walk(debuggee, &walker, request, false, threads, worth_retrying, error))
        return false;
    debuggee->dump.threads = threads;
    for (size_t i = 0; i < debuggee->capture.threads.count; i++)
        if (is_selected(request, &threads[i]))
            threads[debuggee->dump.thread_count++] = threads[i];
    return true;
}

const struct dump *debuggee_dump(struct debuggee *debuggee, const struct dump_request *request,
                                 struct error *error) {
    struct dump_request context = *request;
    struct decoder decoder = {.decode = decode_dump, .context = &context};
    return dump_prepare(debuggee, request, &decoder, error) &&
                   run_request(debuggee, &decoder, error)
               ? dump_finish(debuggee, request)
               : NULL;
}

#include "analysis/locks/wait_graph.h"
#include "hotspot/layout/known_names.h"
#include "hotspot/threads/safepoints.h"

/* One waiter is shown at its own frame, and is no news. */
#define FEWEST_WAITERS 2
#define MOST_EVIDENCE 8
#define PROMPT_US 100000
#define WATCH_INTERVAL_US 1000

static uint64_t lock_key(const struct thread_stack *thread) {
    const struct awaited *awaited = &thread->awaited;
    return awaited->monitor ?: awaited->object ?: awaited->klass;
}

static int compare_contentions(const void *left, const void *right) {
    const struct contention *a = left, *b = right;
    return (a->waiter_count < b->waiter_count) - (a->waiter_count > b->waiter_count)
               ?: (a->waiter > b->waiter) - (a->waiter < b->waiter);
}

static bool is_news(const struct contention *contention) {
    const struct thread_stack *waiter = contention->waiter;
    return (waiter->owner && contention->waiter_count >= FEWEST_WAITERS) ||
           waiter->awaited.owner.kind == OWNER_EXITED || waiter->wait->state == LOCK_CLASS_INIT;
}

static bool find_contentions(struct wait_graph *graph) {
    size_t count = 0, kept = 0;
    for (size_t i = 0; i < graph->count; i++)
        count += is_held_up(&graph->threads[i]);
    struct contention *all = arena_array(graph->view->arena, count, sizeof *all);
    struct address_map by_lock = {0};
    bool succeeded = all != NULL;
    count = 0;
    for (const struct thread_stack *thread = graph->threads;
         succeeded && thread < graph->threads + graph->count; thread++) {
        if (!is_held_up(thread) || !lock_key(thread))
            continue;
        struct contention *contention = address_map_get(&by_lock, lock_key(thread));
        if (!contention)
            succeeded = address_map_put(&by_lock, lock_key(thread), contention = &all[count++]);
        if (!contention->waiter || !contention->waiter->owner)
            contention->waiter = thread;
        contention->waiter_count++;
    }
    address_map_clear(&by_lock);
    for (size_t i = 0; i < count; i++)
        if (is_news(&all[i]))
            all[kept++] = all[i];
    if (kept)
        qsort(all, kept, sizeof *all, compare_contentions);
    graph->diagnosis->contentions = all;
    graph->diagnosis->contention_count = kept;
    return succeeded;
}

/* For a libjvm that has symbols only for its functions. */
static const char *operation_on_stack(struct wait_graph *graph, const struct thread_stack *thread) {
    for (size_t i = thread->frame_count; !thread->java && i-- > 0;) {
        const char *name = thread->frames[i].site->name ?: "", *end = strstr(name, "::doit()");
        if (end && starts_with(name, "VM_"))
            return arena_printf(graph->view->arena, "%.*s", (int)(end - name - 3), name + 3);
    }
    return NULL;
}

/*
 * Older releases leave a thread in _thread_in_vm while it queues to stop, which lasts for as long
 * as another runs Java code. Without symbols, all that shows is that it waits.
 */
static void excuse_queueing(thread_list *overdue, bool has_symbols) {
    bool is_java_running = false;
    size_t kept = 0;
    for (size_t i = 0; i < overdue->count; i++)
        is_java_running |= overdue->items[i]->java->vm_state == VM_IN_JAVA;
    for (size_t i = 0; i < overdue->count; i++) {
        const struct thread_stack *thread = overdue->items[i];
        if (has_symbols ? !has_frame_named(thread, PREFIX_SAFEPOINT_FUNCTION)
                        : !(is_java_running && has_frame_named(thread, PREFIX_CONDITION_WAIT)))
            overdue->items[kept++] = thread;
    }
    overdue->count = kept;
}

/* A thread's poll is also armed for a handshake, and for Flight Recorder's samples. */
static void judge_overdue(struct wait_graph *graph) {
    struct diagnosis *diagnosis = graph->diagnosis;
    bool is_pending = graph->view->layout->quirks.polls_one_page, has_handshake = false;
    bool has_symbols = false;
    for (size_t i = 0; diagnosis->overdue.count && i < graph->kernel_count; i++) {
        const struct thread_stack *thread = &graph->threads[i];
        has_handshake |= has_frame_named(thread, PREFIX_HANDSHAKE_REQUEST) ||
                         has_frame_named(thread, PREFIX_HANDSHAKE_OPERATION);
        if (!is_the_vm_thread(thread))
            continue;
        has_symbols = has_frame_named(thread, PREFIX_VM_THREAD_FUNCTION);
        /* Without symbols, all that shows is that it is not waiting for work. */
        is_pending |= has_symbols ? has_frame_named(thread, PREFIX_SAFEPOINT_FUNCTION)
                                  : !has_frame_named(thread, PREFIX_CONDITION_WAIT);
    }
    excuse_queueing(&diagnosis->overdue, has_symbols);
    diagnosis->is_handshake = !is_pending;
    if (!is_pending && !has_handshake)
        diagnosis->overdue.count = 0;
}

void find_stalls(struct wait_graph *graph) {
    struct diagnosis *diagnosis = graph->diagnosis;
    diagnosis->vm_operation = vm_operation_name(graph->view, graph->debuggee->capture.vm_operation);
    for (const struct thread_stack *thread = graph->threads;
         thread < graph->threads + graph->kernel_count; thread++) {
        if (thread->java && thread->java->is_overdue)
            add_to_list(graph, &diagnosis->overdue, thread);
        if (thread->did_not_stop)
            add_to_list(graph, &diagnosis->unstopped, thread);
        diagnosis->vm_operation = diagnosis->vm_operation ?: operation_on_stack(graph, thread);
    }
    judge_overdue(graph);
    graph->out_of_memory |= !find_contentions(graph);
}

static void confirm_overdue(struct view *view, thread_list *overdue) {
    for (uint64_t until_us = monotonic_us() + PROMPT_US;
         overdue->count && monotonic_us() < until_us;) {
        size_t kept = 0;
        usleep(WATCH_INTERVAL_US);
        for (size_t i = 0; i < overdue->count; i++)
            if (thread_is_overdue(view, overdue->items[i]->java))
                overdue->items[kept++] = overdue->items[i];
        overdue->count = kept;
    }
}

/* One instant cannot tell a thread that is late from one that was just about to stop. */
static void report_overdue(struct wait_graph *graph, bool was_watched) {
    const struct diagnosis *diagnosis = graph->diagnosis;
    thread_list overdue = diagnosis->overdue;
    struct finding *finding = finding_add(
        graph->findings, FINDING_SAFEPOINT_BLOCKED, was_watched ? SEVERITY_PROBLEM : SEVERITY_SUSPECT, "%s %s %s%s%s",
        threads_phrase(graph, overdue), plural(overdue.count, "holds up", "hold up"), diagnosis->is_handshake ? "a handshake" : "a safepoint",
        diagnosis->vm_operation && !diagnosis->is_handshake ? " for " : "", diagnosis->is_handshake ? "" : diagnosis->vm_operation ?: "");
    finding_add_threads(finding, overdue);
    for (size_t i = 0; i < MIN(overdue.count, MOST_EVIDENCE); i++)
        finding_add_evidence(finding, "%s was asked to stop, and is running%s",
                             thread_phrase(graph, overdue.items[i]),
                             place_phrase(graph, overdue.items[i]));
    finding_add_evidence(finding, "%s",
                         was_watched ? "that was still so 100 ms after the dump"
                                     : "this is one instant, so it may have been about to stop");
    finding->next = "If that is a long counted loop, add -XX:+UseCountedLoopSafepoints, or give "
                    "the loop a long counter.";
}

void report_stalls(struct wait_graph *graph) {
    struct diagnosis *diagnosis = graph->diagnosis;
    bool runs = debuggee_runs(graph->debuggee);
    if (runs)
        confirm_overdue(graph->view, &diagnosis->overdue);
    if (diagnosis->overdue.count)
        report_overdue(graph, runs);
    if (!diagnosis->unstopped.count)
        return;
    struct finding *finding = finding_add(graph->findings, FINDING_BLOCKED_IO, SEVERITY_SUSPECT,
                                          "%s %s blocked in the kernel, and cannot be interrupted",
                                          threads_phrase(graph, diagnosis->unstopped),
                                          plural(diagnosis->unstopped.count, "is", "are"));
    finding_add_threads(finding, diagnosis->unstopped);
    for (size_t i = 0; i < MIN(diagnosis->unstopped.count, MOST_EVIDENCE); i++)
        finding_add_evidence(finding, "%s", wait_phrase(graph, diagnosis->unstopped.items[i]));
    finding->next = "Look for a slow or lost disk or network file system. With --kernel, stack "
                    "shows where in the kernel it waits.";
}

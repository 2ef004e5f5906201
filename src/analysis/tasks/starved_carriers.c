/* Virtual threads that are ready to run, while every carrier is blocked under another. */
#include "analysis/tasks/task_parts.h"
#include "base/writer.h"
#include "hotspot/threads/virtual_threads.h"

static bool is_in_blocking_call(const struct thread_stack *thread) {
    static const char *const PARTS[] = {"wait",   "sleep",   "pause", "poll",   "select",
                                        "accept", "connect", "recv",  "send",   "_read",
                                        "_write", "futex",   "flock", "syscall"};
    for (size_t i = 0; i < MIN(thread->frame_count, 3) && !thread->frames[i].site->method; i++) {
        const struct site *site = thread->frames[i].site;
        if (!site->name || !(starts_with(site->module ?: "", "libc.") ||
                             starts_with(site->module ?: "", "libpthread")))
            continue;
        if (strcmp(site->name, "read") == 0 || strcmp(site->name, "write") == 0)
            return true;
        for (size_t j = 0; j < COUNT_OF(PARTS); j++)
            if (strstr(site->name, PARTS[j]))
                return true;
    }
    return false;
}

static bool is_blocked_carrier(const struct thread_stack *thread) {
    return thread->resource || thread->java->state != JAVA_RUNNABLE ||
           (thread->java->vm_state == VM_IN_NATIVE && is_in_blocking_call(thread));
}

void report_starved_carriers(struct wait_graph *graph) {
    struct view *view = graph->view;
    thread_list carriers = occupied_carriers(graph);
    bool are_stuck = true, is_proved = false;
    for (size_t i = 0; i < carriers.count; i++) {
        if (!is_blocked_carrier(carriers.items[i]))
            return;
        are_stuck &= is_stuck(carriers.items[i]);
    }
    if (!carriers.count)
        return;
    uint64_t scheduler = object_at(view, carriers.items[0]->java->object, "pool");
    const struct pool *pool = fork_join_pool(graph, scheduler);
    uint64_t queued = queue_length(graph, pool);
    if (!queued || serves_queue(graph, pool))
        return;
    for (size_t i = 0; i < graph->diagnosis->deadlocks.count; i++)
        is_proved |= graph->diagnosis->deadlocks.items[i].kind == DEADLOCK_PINNED;
    struct finding *finding = finding_add(
        graph->findings, FINDING_STARVED_POOL,
        is_proved || are_stuck ? proof_of(graph) : SEVERITY_SUSPECT,
        "%s pinned and blocked; %" PRIu64 " virtual %s for a carrier",
        carriers.count == 1   ? "the only carrier is"
        : carriers.count == 2 ? "both carriers are"
                              : graph_text(graph, "all %zu carriers are", carriers.count),
        queued, plural(queued, "thread waits", "threads wait"));
    add_workers(graph, finding, carriers);
    if (!is_proved && !are_stuck)
        finding_add_evidence(finding, "it is not known whether these waits will end");
    finding->next =
        "Do not block while pinned. Move blocking native calls to platform threads, and "
        "before JDK 24 use a ReentrantLock in place of synchronized there.";
}

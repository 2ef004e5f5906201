/* The findings for waits that will never end, each with the threads that wait behind it. */
#include "analysis/locks/wait_graph.h"
#include "base/writer.h"
#include "target/process/process.h"

#define MOST_EVIDENCE 12
#define LOCK_DEPTH 12

struct reporting {
    struct wait_graph *graph;
    struct address_map held;    /* by stuck thread: the stuck resources that it holds */
    struct address_map counted; /* the threads that a finding has, or will have */
};

typedef ARENA_LIST(struct resource *) resource_list;

static void index_holdings(struct reporting *reporting) {
    struct wait_graph *graph = reporting->graph;
    struct arena *arena = &reporting->held.arena;
    for (size_t i = 0; i < graph->resources.count; i++) {
        struct resource *resource = graph->resources.items[i];
        for (size_t j = 0; resource->is_stuck && j < resource->holders.count; j++) {
            uint64_t key = (uintptr_t)resource->holders.items[j];
            resource_list *list =
                address_map_get(&reporting->held, key) ?: arena_alloc(arena, sizeof *list);
            graph->out_of_memory |= !address_map_put(&reporting->held, key, list) ||
                                    !ARENA_APPEND(arena, list, resource);
        }
    }
}

static bool count_once(struct reporting *reporting, const struct thread_stack *thread) {
    return !address_map_get(&reporting->counted, (uintptr_t)thread) &&
           address_map_put(&reporting->counted, (uintptr_t)thread, thread);
}

/* Returns how many more wait there, which are not in the graph. */
static size_t add_waiters(struct reporting *reporting, struct finding *finding,
                          struct resource *resource, thread_list *threads) {
    if (resource->finding)
        return 0;
    resource->finding = finding;
    for (size_t i = 0; i < resource->waiters.count; i++)
        if (count_once(reporting, resource->waiters.items[i]))
            add_to_list(reporting->graph, threads, resource->waiters.items[i]);
    return resource->unlisted;
}

/* `threads` begins with those at the cause. */
static void add_threads_behind(struct reporting *reporting, struct finding *finding,
                               thread_list threads) {
    struct wait_graph *graph = reporting->graph;
    size_t causes = threads.count, unlisted = 0;
    for (size_t i = 0; i < threads.count; i++) {
        const resource_list *held = address_map_get(&reporting->held, (uintptr_t)threads.items[i]);
        for (size_t j = 0; held && is_stuck(threads.items[i]) && j < held->count; j++)
            unlisted += add_waiters(reporting, finding, held->items[j], &threads);
    }
    finding_add_threads(finding, threads);
    thread_list behind = {threads.items + causes, threads.count - causes};
    if (!behind.count)
        return;
    finding->summary =
        graph_text(graph, "%s; %zu more %s behind %s", finding->summary, behind.count + unlisted,
                   plural(behind.count + unlisted, "thread waits", "threads wait"),
                   plural(causes, "it", "them"));
    finding_add_evidence(finding, "behind %s: %s", plural(causes, "it", "them"),
                         threads_phrase(graph, behind));
}

static const char *summary_of(struct wait_graph *graph, const struct deadlock *deadlock) {
    const struct thread_stack *first = deadlock->threads.items[0];
    if (deadlock->kind == DEADLOCK_PINNED)
        return "every carrier is pinned, and waits for a virtual thread that needs a carrier";
    if (deadlock->threads.count == 1 && first->resource)
        return graph_text(graph, "%s waits for %s, %s that same thread",
                          thread_phrase(graph, first), first->resource->name,
                          first->resource->relation ?: "held by");
    return graph_text(graph, "%s wait for each other", threads_phrase(graph, deadlock->threads));
}

/* What only these threads can change is still as the stop left it, if none of them has run. */
static bool has_stood_still(struct wait_graph *graph, thread_list threads) {
    const struct capture *capture = &graph->debuggee->capture;
    for (size_t i = 0; i < threads.count; i++) {
        const struct thread_stack *thread = threads.items[i];
        size_t index = (size_t)(thread - graph->threads);
        if (index >= graph->kernel_count || !thread->resource ||
            !(thread->resource->is_of_stop || thread->resource->is_private) ||
            !process_thread_still_sleeps(graph->debuggee->target,
                                         &capture->threads.items[index].os))
            return false;
    }
    return no_collection_since(graph->view, capture->heap.collections);
}

/* An interrupt that was pending at the stop may have been cleared before it was looked for. */
static bool is_interruptible(const struct thread_stack *thread) {
    for (size_t i = 0, depth = 0; i < thread->frame_count && depth < LOCK_DEPTH; i++) {
        const struct java_method *method = thread->frames[i].site->method;
        if (method && ends_with(method->method_name, "Interruptibly"))
            return true;
        depth += method != NULL;
    }
    return false;
}

static void report_deadlock(struct reporting *reporting, const struct deadlock *deadlock) {
    struct wait_graph *graph = reporting->graph;
    const char *next = NULL;
    bool is_of_stop = deadlock->kind != DEADLOCK_PINNED;
    thread_list threads = {0};
    for (size_t i = 0; i < deadlock->threads.count; i++) {
        const struct resource *resource = deadlock->threads.items[i]->resource;
        add_to_list(graph, &threads, deadlock->threads.items[i]);
        is_of_stop &= resource && resource->is_of_stop && deadlock->threads.items[i]->nid &&
                      !is_interruptible(deadlock->threads.items[i]);
        next = next ?: resource ? resource->next : NULL;
    }
    is_of_stop = is_of_stop || (deadlock->kind != DEADLOCK_PINNED && !graph->view->is_still &&
                                has_stood_still(graph, threads));
    struct finding *finding = finding_add(graph->findings, FINDING_DEADLOCK,
                                          is_of_stop ? SEVERITY_PROBLEM : proof_of(graph), "%s",
                                          summary_of(graph, deadlock));
    for (size_t i = 0; i < MIN(threads.count, MOST_EVIDENCE); i++) {
        const struct thread_stack *thread = threads.items[i];
        const struct resource *resource = thread->resource;
        bool has_state =
            resource && resource->state && (!i || resource != threads.items[i - 1]->resource);
        finding_add_evidence(finding, "%s%s%s%s%s", wait_phrase(graph, thread),
                             has_state ? "; " : "", has_state ? resource->state : "",
                             thread->pinned ? "; it is pinned: " : "", thread->pinned ?: "");
    }
    if (threads.count > MOST_EVIDENCE)
        finding_add_evidence(finding, "the cycle has %zu more", threads.count - MOST_EVIDENCE);
    finding->next = deadlock->kind == DEADLOCK_PINNED
                        ? "Do not block while pinned: use a ReentrantLock in place of synchronized there, or JDK 24 or later, where monitors no longer pin."
                        : next ?: "Only a restart ends this. Take these locks in the same order everywhere, and do not wait for another thread while holding one.";
    for (size_t i = 0; deadlock->kind == DEADLOCK_PINNED && i < deadlock->threads.count; i++)
        if (deadlock->threads.items[i]->resource)
            deadlock->threads.items[i]->resource->finding = finding;
    add_threads_behind(reporting, finding, threads);
}

static void report_dead_end(struct reporting *reporting, struct resource *resource) {
    struct wait_graph *graph = reporting->graph;
    struct finding *finding =
        finding_add(graph->findings, FINDING_CONTENTION,
                    resource->is_of_stop ? SEVERITY_PROBLEM : proof_of(graph), "%s", "");
    thread_list threads = {0};
    size_t count = add_waiters(reporting, finding, resource, &threads) + resource->waiters.count;
    finding->summary = graph_text(graph, "%zu %s for %s, which will never come: %s", count,
                                  plural(count, "thread waits", "threads wait"), resource->name,
                                  resource->dead_end);
    finding_add_evidence(finding, "%s", wait_phrase(graph, resource->waiters.items[0]));
    if (resource->state)
        finding_add_evidence(finding, "%s", resource->state);
    finding->next = resource->kind == RESOURCE_LOCK && !resource->next
                        ? "Only a restart frees it. Unlock in a finally block, so that an exception cannot leave a lock held."
                        : resource->next ?: "Only a restart or an interrupt ends this wait. Give it a timeout.";
    add_threads_behind(reporting, finding, threads);
}

void report_deadlocks(struct wait_graph *graph) {
    const typeof(graph->diagnosis->deadlocks) *deadlocks = &graph->diagnosis->deadlocks;
    struct reporting reporting = {.graph = graph};
    index_holdings(&reporting);
    for (size_t i = 0; i < deadlocks->count; i++)
        for (size_t j = 0; j < deadlocks->items[i].threads.count; j++)
            count_once(&reporting, deadlocks->items[i].threads.items[j]);
    for (size_t i = 0; i < deadlocks->count; i++)
        report_deadlock(&reporting, &deadlocks->items[i]);
    for (size_t i = 0; i < graph->resources.count; i++) {
        struct resource *resource = graph->resources.items[i];
        if (resource->dead_end && !resource->finding && resource->kind != RESOURCE_OTHER)
            report_dead_end(&reporting, resource);
    }
    address_map_clear(&reporting.held);
    address_map_clear(&reporting.counted);
}

/* A thread that delivers everyone's events must not wait, since nothing else can deliver them. */
#include "analysis/tasks/task_parts.h"

/* Each is a part of a method's name, so that a shaded copy matches too. */
static const struct event_loop {
    const char *method, *name;
} LOOPS[] = {
    {"netty.channel.nio.NioEventLoop.run", "Netty's event loop"},
    {"netty.channel.epoll.EpollEventLoop.run", "Netty's event loop"},
    {"netty.channel.SingleThreadIoEventLoop.run", "Netty's event loop"},
    {"zookeeper.ClientCnxn$EventThread.processEvent", "the ZooKeeper client's event thread"},
    {"java.awt.EventQueue.dispatchEvent", "AWT's event thread"},
};

static bool is_in_loop(const struct thread_stack *thread, const struct event_loop *loop) {
    for (size_t i = thread->frame_count; i-- > 0;)
        if (thread->frames[i].site->method && strstr(thread->frames[i].site->name, loop->method))
            return true;
    return false;
}

/* A pile-up says more about a lock that several wait for. A modal dialog runs a loop of its own. */
static bool is_blocked(const struct thread_stack *thread) {
    const struct resource *resource = thread->resource;
    if (!thread->java || !resource)
        return thread->java && thread->java->state_detail == DETAIL_SLEEPING;
    return !resource->finding &&
           (resource->kind != RESOURCE_LOCK || resource->waiters.count == 1) &&
           !java_frame_named(thread, "java.awt.EventQueue.getNextEvent", WAIT_DEPTH);
}

static void report_loop(struct wait_graph *graph, const struct event_loop *loop,
                        thread_list blocked) {
    const struct thread_stack *first = blocked.items[0];
    struct finding *finding = finding_add(
        graph->findings, FINDING_STARVED_POOL, SEVERITY_NOTE, "%s is blocked%s: %s", loop->name,
        blocked.count > 1 ? graph_text(graph, " in %zu threads", blocked.count) : "",
        wait_phrase(graph, first));
    finding->is_bad_if_stuck = true;
    finding_add_threads(finding, blocked);
    finding_add_evidence(
        finding, "meanwhile %s %s no events, not even any that would end this wait",
        threads_phrase(graph, blocked), plural(blocked.count, "delivers", "deliver"));
    add_callers(graph, finding, first);
    finding->next = "Hand the work that blocks to another executor, or continue it in a callback.";
    for (size_t i = 0; i < blocked.count; i++) {
        struct resource *resource = blocked.items[i]->resource;
        if (resource && resource->waiters.count <= blocked.count)
            resource->finding = finding;
    }
}

void report_event_loops(struct wait_graph *graph) {
    thread_list blocked[COUNT_OF(LOOPS)] = {0};
    for (const struct thread_stack *thread = graph->threads; thread < graph->threads + graph->count;
         thread++) {
        if (!is_blocked(thread) || is_idle_thread(graph, thread))
            continue;
        for (size_t i = 0; i < COUNT_OF(LOOPS); i++)
            if (is_in_loop(thread, &LOOPS[i]))
                add_to_list(graph, &blocked[i], thread);
    }
    for (size_t i = 0; i < COUNT_OF(LOOPS); i++)
        if (blocked[i].count)
            report_loop(graph, &LOOPS[i], blocked[i]);
}

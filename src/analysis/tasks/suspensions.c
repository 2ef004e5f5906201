/* Threads that a Java debugger has suspended, or that wait for one to attach. */
#include "analysis/tasks/task_parts.h"
#include "analysis/threads/code_origin.h"

/* The agent's own threads are the only ones that belong there for long. */
static bool is_held_by_agent(const struct thread_stack *thread) {
    if (!thread->java || starts_with(thread->name ?: "", "JDWP "))
        return false;
    for (size_t i = 0; i < thread->frame_count && !thread->frames[i].site->method; i++) {
        const char *module = thread->frames[i].site->module;
        if (module && strcmp(module, "libjdwp.so") == 0)
            return true;
    }
    return false;
}

void report_suspensions(struct wait_graph *graph) {
    thread_list held = {0};
    for (size_t i = 0; i < graph->count; i++)
        if (is_held_by_agent(&graph->threads[i]))
            add_to_list(graph, &held, &graph->threads[i]);
    if (!held.count)
        return;
    const struct site *site = telling_site(held.items[0]);
    struct finding *finding = finding_add(
        graph->findings, FINDING_CONTENTION, SEVERITY_NOTE, "%s %s for a Java debugger%s",
        threads_phrase(graph, held), plural(held.count, "waits", "wait"),
        site && site->method ? place_phrase(graph, held.items[0]) : "");
    finding->is_bad_if_stuck = true;
    finding->weight = 1; /* it is why others wait for what these hold */
    finding_add_threads(finding, held);
    finding_add_evidence(finding, "the JDWP agent, libjdwp.so, has not returned from an event, as "
                                  "at a breakpoint, or at the start with suspend=y");
    finding->next = "Resume the JVM in the debugger. If none is meant to attach, give "
                    "-agentlib:jdwp the option suspend=n.";
}

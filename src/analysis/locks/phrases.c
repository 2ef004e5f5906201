#include "analysis/locks/wait_graph.h"
#include "analysis/threads/code_origin.h"
#include "base/writer.h"
#include "hotspot/classes/methods.h"

#define MOST_NAMED 4
#define MOST_CALLERS 3

const char *graph_text(struct wait_graph *graph, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(graph->view->arena, format, arguments);
    va_end(arguments);
    return text;
}

const char *thread_phrase(struct wait_graph *graph, const struct thread_stack *thread) {
    const struct java_thread *java = acting_thread(thread);
    if (!*acting_name(thread) && java && java->java_id)
        return graph_text(graph, "%sthread #%" PRId64, java->is_virtual ? "virtual " : "",
                          java->java_id);
    return graph_text(graph, "\"%s\"", acting_name(thread));
}

const char *threads_phrase(struct wait_graph *graph, thread_list threads) {
    size_t named = threads.count > MOST_NAMED ? MOST_NAMED - 1 : threads.count;
    const char *text = "";
    for (size_t i = 0; i < named; i++)
        text = graph_text(graph, "%s%s%s", text,
                          !i                       ? ""
                          : i + 1 == threads.count ? " and "
                                                   : ", ",
                          thread_phrase(graph, threads.items[i]));
    return named < threads.count ? graph_text(graph, "%s and %zu more", text, threads.count - named)
                                 : text;
}

static const char *site_phrase(struct wait_graph *graph, const struct site *site) {
    if (!site->file || (site->method && site->method->is_native))
        return site->name;
    return site->line > 0 ? graph_text(graph, "%s (%s:%d)", site->name, site->file, site->line)
                          : graph_text(graph, "%s (%s)", site->name, site->file);
}

const char *place_phrase(struct wait_graph *graph, const struct thread_stack *thread) {
    const struct site *site = telling_site(thread);
    if (!site)
        return "";
    struct site shown = *site;
    int bci = monitor_entry_bci(thread, site);
    if (bci >= 0)
        shown.line = method_line(graph->view, site->method, bci);
    return graph_text(graph, " in %s", site_phrase(graph, &shown));
}

void add_callers(struct wait_graph *graph, struct finding *finding,
                 const struct thread_stack *thread) {
    const struct site *place = telling_site(thread);
    const char *text = "";
    if (!place || !place->method || java_code_origin(place->method->name) == ORIGIN_APPLICATION)
        return;
    for (size_t i = 0, count = 0; i < thread->frame_count && count < MOST_CALLERS; i++) {
        const struct site *site = thread->frames[i].site;
        if (site->method && java_code_origin(site->method->name) == ORIGIN_APPLICATION)
            text = graph_text(graph, "%s%s from %s", text, count++ ? "," : "",
                              site_phrase(graph, site));
    }
    if (*text)
        finding_add_evidence(finding, "%s came there%s", thread_phrase(graph, thread), text);
}

const char *doing_phrase(struct wait_graph *graph, const struct thread_stack *thread) {
    const struct java_thread *java = acting_thread(thread);
    if (thread->resource)
        return thread->resource->doing
                   ?: graph_text(graph, "waiting for %s", thread->resource->name);
    if (thread->did_not_stop)
        return "blocked in the kernel";
    if (!java)
        return "in native code";
    if (java->awaits_carrier)
        return "waiting for a carrier";
    if (java->state_detail == DETAIL_SLEEPING ||
        java_frame_named(thread, "java.lang.Thread.sleep", 8))
        return "sleeping";
    if (is_idle_thread(graph, thread))
        return "idle";
    if (java->state_detail)
        return java->state_detail == DETAIL_PARKING ? "parked" : "waiting on a monitor";
    return thread->java->vm_state == VM_IN_NATIVE ? "in native code"
           : thread->java->vm_state == VM_BLOCKED ? "waiting inside the VM"
                                                  : "running";
}

const char *wait_phrase(struct wait_graph *graph, const struct thread_stack *thread) {
    const struct resource *resource = thread->resource;
    const char *text = graph_text(graph, "%s is %s%s", thread_phrase(graph, thread),
                                  doing_phrase(graph, thread), place_phrase(graph, thread));
    if (!resource || !resource->holders.count)
        return text;
    return graph_text(graph, "%s, %s %s", text, resource->relation ?: "held by",
                      threads_phrase(graph, resource->holders));
}

const char *object_phrase(struct wait_graph *graph, const char *type, uint64_t address) {
    return address ? graph_text(graph, "the %s <" ADDRESS_FORMAT ">", type ?: "object", address)
                   : graph_text(graph, "an unknown %s", type ?: "object");
}

void finding_add_threads(struct finding *finding, thread_list threads) {
    for (size_t i = 0; i < threads.count; i++)
        finding_add_thread(finding, acting_name(threads.items[i]));
}

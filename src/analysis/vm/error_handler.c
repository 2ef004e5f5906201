/* A JVM that has crashed, and is still in its error handler. */
#include "analysis/threads/code_origin.h"
#include "analysis/vm/vm_waits.h"
#include "base/writer.h"
#include "hotspot/flags.h"
#include "session/crash.h"

#define MOST_FRAMES 64

/* The frame that the outermost signal above the thread's Java frames interrupted, or NULL. */
static const struct frame *interrupted_frame(const struct thread_stack *thread) {
    for (size_t i = native_depth(thread, MOST_FRAMES); i-- > 0;)
        if (thread->frames[i].site->kind == FRAME_SIGNAL && i + 1 < thread->frame_count)
            return &thread->frames[i + 1];
    return NULL;
}

/* The function through which libjvm has called out, or NULL. */
static const char *outgoing_call(const struct wait_graph *graph,
                                 const struct thread_stack *thread) {
    for (size_t i = 0; i < native_depth(thread, MOST_FRAMES); i++)
        if (is_in_libjvm(graph, &thread->frames[i]))
            return i ? thread->frames[i - 1].site->name : NULL;
    return NULL;
}

/* The VM handles faults of its own all the time, but makes none of these calls for them. */
static bool blocks_in_handler(const struct wait_graph *graph, const struct thread_stack *thread) {
    static const char *const CALLS[] = {"waitpid", "wait4", "sleep", "open", "write", "alloc"};
    if (!native_frame_named(thread, "JVM_handle_linux_signal", MOST_FRAMES) ||
        native_frame_named(thread, "os::", MOST_FRAMES))
        return false;
    const char *call = outgoing_call(graph, thread) ?: "";
    for (size_t i = 0; i < COUNT_OF(CALLS); i++)
        if (strstr(call, CALLS[i]))
            return true;
    return false;
}

static const char *on_error_command(struct view *view) {
    struct flag_values flags = {0};
    struct error ignored = {0};
    if (flags_read(view, true, &flags, &ignored))
        for (size_t i = 0; i < flags.count; i++)
            if (strcmp(flags.items[i].name, "OnError") == 0)
                return flags.items[i].text;
    return NULL;
}

static const char *handler_phrase(struct wait_graph *graph, const struct thread_stack *thread) {
    const char *call = outgoing_call(graph, thread);
    if (native_frame_named(thread, "os::fork_and_exec", MOST_FRAMES) ||
        strstr(call ?: "", "waitpid"))
        return graph_text(graph, "waiting for a command of -XX:OnError=%s",
                          on_error_command(graph->view) ?: "...");
    if (native_frame_named(thread, "os::message_box", MOST_FRAMES) ||
        native_frame_named(thread, "VMError::show_message_box", MOST_FRAMES))
        return "waiting for an answer, because of -XX:+ShowMessageBoxOnError";
    if (thread->resource)
        return doing_phrase(graph, thread);
    return call ? graph_text(graph, "in a call of %s", call) : "running";
}

static const char *fault_phrase(struct wait_graph *graph, const struct thread_stack *thread) {
    const struct frame *frame = interrupted_frame(thread);
    struct crash crash = describe_crash(&graph->view->memory, thread);
    if (!frame || !crash.signal || crash.pc == thread->frames[0].pc)
        return "a fatal error of the VM";
    const struct site *site = frame->site;
    return graph_text(
        graph, "%s%s in %s%s%s", crash.signal,
        crash.has_address ? graph_text(graph, " at address " ADDRESS_FORMAT, crash.address) : "",
        site->name ?: graph_text(graph, ADDRESS_FORMAT, frame->pc), site->module ? " of " : "",
        site->module ?: "");
}

static const struct site *innermost_java_line(const struct thread_stack *thread) {
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct site *site = thread->frames[i].site;
        if (site->method && site->file && site->line > 0)
            return site;
    }
    return NULL;
}

void report_error_handler(struct wait_graph *graph) {
    const struct thread_stack *first = NULL;
    thread_list crashed = {0};
    bool is_proved = false;
    for (const struct thread_stack *thread = graph->threads;
         thread < graph->threads + graph->kernel_count; thread++) {
        bool reports = native_frame_named(thread, "VMError::report_and_die", MOST_FRAMES);
        if (!reports && !blocks_in_handler(graph, thread))
            continue;
        /* A handler that has reached its end does not hang. */
        if (native_frame_named(thread, "abort", MOST_FRAMES))
            return;
        is_proved |= reports;
        add_to_list(graph, &crashed, thread);
        /* Threads that crash later sleep for ever (vmError.cpp). */
        if (!first || native_frame_named(first, "os::infinite_sleep", MOST_FRAMES))
            first = thread;
    }
    if (!first)
        return;
    struct finding *finding = finding_add(
        graph->findings, FINDING_CRASH, is_proved ? SEVERITY_PROBLEM : SEVERITY_SUSPECT,
        "the JVM has crashed in %s with %s, and its error handler is %s",
        thread_phrase(graph, first), fault_phrase(graph, first), handler_phrase(graph, first));
    finding_add_thread(finding, acting_name(first));
    finding_add_evidence(finding, "%s crashed%s", thread_phrase(graph, first),
                         place_phrase(graph, first));
    const struct site *caller = innermost_java_line(first);
    if (caller && caller != telling_site(first))
        finding_add_evidence(finding, "its innermost line of Java is in %s (%s:%d)", caller->name,
                             caller->file, caller->line);
    if (first->resource && first->resource->holders.count)
        finding_add_evidence(finding, "%s", wait_phrase(graph, first));
    for (size_t i = 0; i < crashed.count; i++)
        if (crashed.items[i] != first)
            finding_add_thread(finding, acting_name(crashed.items[i]));
    if (crashed.count > 1)
        finding_add_evidence(finding, "%zu more crashed after it", crashed.count - 1);
    if (!is_proved)
        finding_add_evidence(
            finding,
            "libjvm lacks its symbols, so all that shows is that its signal handler blocks");
    finding->next = "The JVM will not recover. Keep its hs_err_pid file if there is one, take a "
                    "core with gcore, and end it with kill -9.";
}

/* Finds the thread that has crashed: in a core, or in a JVM that is still in its error handler. */
#include <signal.h>

#include "analysis/crash/crash_finding.h"
#include "analysis/crash/crash_reader.h"
#include "analysis/threads/code_origin.h"
#include "analysis/vm/vm_waits.h"
#include "base/writer.h"
#include "hotspot/flags.h"
#include "session/crash.h"

#define MOST_FRAMES 64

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

/* Without symbols, an error that is no signal shows only in VMError's variables. */
static bool reports_without_symbols(struct wait_graph *graph, const struct thread_stack *thread) {
    const char *call = outgoing_call(graph, thread) ?: "";
    bool blocks = strstr(call, "waitpid") || strstr(call, "wait4") || ends_with(call, "read") ||
                  ends_with(call, "write");
    /* From glibc 2.41 those leave no frame of their own, and a stripped one names no other. */
    for (size_t i = 1; !*call && !blocks && i < native_depth(thread, MOST_FRAMES) &&
                       is_system_library(thread->frames[i - 1].site->module);
         i++)
        blocks = is_in_libjvm(graph, &thread->frames[i]) && !thread->frames[i].site->name &&
                 !futex_wait_of(graph, thread, &(struct futex_wait){0});
    return blocks && !native_frame_named(thread, "os::", MOST_FRAMES) &&
           is_reporting_vm_error(graph->view, thread->frames[0].sp);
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

struct handlers {
    thread_list threads; /* that are in the error handler */
    const struct thread_stack *first;
    bool is_proved;
};

static struct handlers find_handlers(struct wait_graph *graph) {
    struct handlers found = {0};
    for (const struct thread_stack *thread = graph->threads;
         thread < graph->threads + graph->kernel_count; thread++) {
        bool reports = native_frame_named(thread, "VMError::report_and_die", MOST_FRAMES) ||
                       reports_without_symbols(graph, thread);
        if (!reports && !blocks_in_handler(graph, thread))
            continue;
        found.is_proved |= reports;
        add_to_list(graph, &found.threads, thread);
        /* Threads that crash later sleep for ever (vmError.cpp). */
        if (!found.first || native_frame_named(found.first, "os::infinite_sleep", MOST_FRAMES))
            found.first = thread;
    }
    return found;
}

static void add_later_crashes(struct wait_graph *graph, struct finding *finding,
                              const struct thread_stack *first, thread_list crashed) {
    thread_list later = {0};
    for (size_t i = 0; i < crashed.count; i++)
        if (crashed.items[i] != first)
            add_to_list(graph, &later, crashed.items[i]);
    finding_add_threads(finding, later);
    if (later.count)
        finding_add_evidence(finding, "%s crashed after it", threads_phrase(graph, later));
}

/* A handler that passes its fault on with kill makes some other thread dump the core. */
static void find_sender(struct wait_graph *graph, struct crash_reader *reader) {
    const struct signal_info sent = reader->crash.signal;
    if (!sent.has_sender || sent.code != SI_USER || reader->crash.is_from_outside)
        return;
    for (const struct thread_stack *thread = graph->threads;
         thread < graph->threads + graph->kernel_count; thread++) {
        struct crash_reader other = *reader;
        other.captured = captured_of(graph, thread);
        other.crash = describe_crash(graph->view, other.captured, thread);
        if (!other.crash.frame)
            other.crash.signal = sent;
        if (is_in_foreign_handler(&other)) {
            *reader = other;
            return;
        }
    }
}

void report_crashed_thread(struct wait_graph *graph) {
    struct debuggee *debuggee = graph->debuggee;
    const struct crash *of_core = debuggee->dump.crash;
    struct handlers handlers = find_handlers(graph);
    /* Another thread ends a handler that takes too long, and so may a person. */
    const struct thread_stack *thread = handlers.first ?: of_core ? graph->threads : NULL;
    if (of_core && native_frame_named(thread, "os::infinite_sleep", MOST_FRAMES))
        thread = graph->threads;
    struct classifier classifier;
    if (!thread)
        return;
    if (!classifier_init(&classifier, graph->view, &debuggee->capture, graph->threads)) {
        graph->out_of_memory = true;
        return;
    }
    struct crash_reader reader = {graph->view, &debuggee->capture, &classifier,
                                  .captured = captured_of(graph, thread)};
    reader.crash = describe_crash(graph->view, reader.captured, thread);
    bool hangs = !of_core || thread != graph->threads ||
                 (of_core->is_from_outside && !of_core->frame && handlers.first);
    hangs = hangs && !native_frame_named(thread, "abort", MOST_FRAMES);
    reader.facts.handler_state = hangs ? handler_phrase(graph, thread) : NULL;
    if (!handlers.first)
        find_sender(graph, &reader);
    reader.facts.was_waiting =
        !reader.crash.frame && futex_wait_of(graph, reader.crash.thread, &(struct futex_wait){0});
    read_crash_facts(&reader);
    /* The heading names the thread that crashed, and not one that has then ended the JVM. */
    if (of_core && reader.crash.signal.number && reader.crash.thread != graph->threads &&
        !reader.crash.signal.is_inferred)
        debuggee->crash = reader.crash;
    struct finding *finding = report_crash(&reader.facts, graph->findings);
    add_later_crashes(graph, finding, thread, handlers.threads);
    if (hangs && thread->resource && thread->resource->holders.count)
        finding_add_evidence(finding, "%s", wait_phrase(graph, thread));
    if (!of_core && !handlers.is_proved) {
        finding->severity = SEVERITY_SUSPECT;
        finding_add_evidence(
            finding,
            "libjvm lacks its symbols, so all that shows is that its signal handler blocks");
    }
    if (debuggee->target->can.run)
        finding->next = graph_text(graph,
                                   "The JVM will not recover. Keep its hs_err_pid file if there is "
                                   "one, take a core with gcore, and end it with kill -9. %s",
                                   finding->next);
}

static bool is_symptom(const struct finding *finding, const char *crashed) {
    if (finding->kind <= FINDING_DEADLOCK)
        return false;
    for (size_t i = 0; i < finding->threads.count; i++)
        if (strcmp(finding->threads.items[i], crashed) == 0)
            return true;
    return finding->kind <= FINDING_EXIT_BLOCKED;
}

/* A signal that was sent, which ranks last, is often sent because of a hang, which is then the real
 * news. */
void drop_symptoms_of_crash(struct wait_graph *graph) {
    const struct crash *crash = graph->debuggee->dump.crash;
    typeof(graph->findings->list) *list = &graph->findings->list;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i]->ranks_last)
            return;
    for (size_t i = list->count; crash && i-- > 0;)
        if (is_symptom(list->items[i], acting_name(crash->thread)))
            finding_remove(list->items[i]);
}

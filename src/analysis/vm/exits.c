/* What keeps a JVM from exiting: a shutdown hook, or once main has returned, threads that are no
 * daemons. */
#include "analysis/vm/vm_waits.h"

/* From a wait for a hook, virtual or not, up to the JDK's Shutdown. */
#define SHUTDOWN_DEPTH 20
#define MOST_FRAMES 10
#define MOST_EVIDENCE 6

static void add_chain(struct wait_graph *graph, struct finding *finding,
                      const struct thread_stack *thread, const struct thread_stack *exiting) {
    for (size_t i = 0; i < MOST_EVIDENCE && thread != exiting; i++) {
        finding_add_evidence(finding, "%s", wait_phrase(graph, thread));
        if (!thread->resource || !thread->resource->holders.count)
            break;
        thread = thread->resource->holders.items[0];
    }
}

static const char *cause_of_exit(struct wait_graph *graph, const struct thread_stack *exiting) {
    if (has_frame_named(exiting, "java.lang.Terminator"))
        return "a signal has asked the JVM to exit";
    if (has_frame_named(exiting, "java.lang.Shutdown.shutdown"))
        return "the last thread that is not a daemon has ended";
    return graph_text(graph, "%s has called System.exit%s", thread_phrase(graph, exiting),
                      place_phrase(graph, exiting));
}

/* The exiting thread starts the application's hooks and joins each. The JDK's own it runs itself.
 */
static void report_hook(struct wait_graph *graph, const struct thread_stack *exiting) {
    const struct resource *joined = exiting->resource;
    bool joins =
        joined && joined->holders.count == 1 &&
        java_frame_named(exiting, "java.lang.ApplicationShutdownHooks.runHooks", SHUTDOWN_DEPTH) &&
        java_frame_named(exiting, "java.lang.Thread.join", SHUTDOWN_DEPTH);
    const struct thread_stack *hook = joins ? joined->holders.items[0] : exiting;
    bool waits = hook->resource || acting_thread(hook)->state_detail;
    struct finding *finding = finding_add(graph->findings, FINDING_EXIT_BLOCKED,
                                          is_stuck(exiting) ? proof_of(graph)
                                          : waits           ? SEVERITY_SUSPECT
                                                            : SEVERITY_NOTE,
                                          "the JVM cannot exit until %s %s ends, which is %s",
                                          joins ? "the shutdown hook" : "a shutdown hook on",
                                          thread_phrase(graph, hook), doing_phrase(graph, hook));
    finding_add_thread(finding, acting_name(hook));
    if (joins)
        finding_add_thread(finding, acting_name(exiting));
    finding_add_evidence(finding, "%s", cause_of_exit(graph, exiting));
    add_chain(graph, finding, hook, joins ? exiting : NULL);
    if (!is_stuck(exiting))
        finding_add_evidence(finding, "it is not known whether the hook will end");
    finding->next = "Give every wait in a hook a timeout, and do not call System.exit while "
                    "holding a lock that a hook needs. Only kill -9 ends the JVM sooner.";
    if (joins && java_frame_named(hook, "java.lang.Shutdown.exit", SHUTDOWN_DEPTH)) {
        finding_add_evidence(
            finding,
            "the hook has itself called System.exit, which waits for the exit that is under way");
        finding->next = "Do not call System.exit in a shutdown hook. Runtime.halt sets the status "
                        "without waiting.";
    }
}

/* After the hooks, the VM's thread calls exit, and so runs the libraries' own handlers. */
static void report_halt(struct wait_graph *graph, const struct thread_stack *exiting) {
    for (const struct thread_stack *thread = graph->threads;
         thread < graph->threads + graph->kernel_count; thread++) {
        if (!has_frame_named(thread, "__run_exit_handlers") &&
            !(is_the_vm_thread(thread) && has_frame_named(thread, "exit")))
            continue;
        struct finding *finding =
            finding_add(graph->findings, FINDING_EXIT_BLOCKED,
                        is_stuck(thread) ? proof_of(graph) : SEVERITY_SUSPECT,
                        "the JVM cannot exit until a native exit handler on %s ends",
                        thread_phrase(graph, thread));
        finding_add_thread(finding, acting_name(thread));
        finding_add_thread(finding, acting_name(exiting));
        finding_add_evidence(finding, "%s", cause_of_exit(graph, exiting));
        add_chain(graph, finding, thread, NULL);
        if (!is_stuck(thread))
            finding_add_evidence(finding, "it is not known whether the handler will end");
        finding->next = "Look at that thread's native frames for the atexit handler or destructor. "
                        "Java threads no longer run by then.";
        return;
    }
}

/* The launcher gives that name to the main thread once main has returned. */
static bool awaits_other_threads(const struct thread_stack *thread) {
    return !thread->java->last_java_sp && thread->java->vm_state == VM_BLOCKED &&
           (strcmp(thread->name ?: "", "DestroyJavaVM") == 0 ||
            native_frame_named(thread, "Threads::destroy_vm", MOST_FRAMES));
}

static bool keeps_jvm_alive(const struct java_thread *java) {
    return java->priority && !java->daemon;
}

static void report_undetached(struct wait_graph *graph, thread_list ended, bool are_daemons,
                              const struct thread_stack *destroyer) {
    enum severity severity = are_daemons ? SEVERITY_NOTE
                             : destroyer ? proof_of(graph)
                                         : SEVERITY_SUSPECT;
    struct finding *finding = finding_add(graph->findings, FINDING_EXIT_BLOCKED, severity,
                                          "%s%s ended without DetachCurrentThread",
                                          are_daemons ? ""
                                          : destroyer ? "the JVM cannot exit: "
                                                      : "the JVM will not exit when main returns: ",
                                          threads_phrase(graph, ended));
    finding_add_threads(finding, ended);
    finding_add_evidence(finding, "the JVM still lists %zu %s that the kernel no longer has",
                         ended.count, plural(ended.count, "thread", "threads"));
    finding_add_evidence(
        finding, "%s",
        are_daemons ? "a daemon does not keep the JVM from exiting, but its memory is never freed"
        : destroyer
            ? "main has returned, and DestroyJavaVM waits for every thread that is not a daemon"
            : "it is not known whether the program ends by System.exit, which does not wait for "
              "threads");
    finding->next = "Call DetachCurrentThread before a native thread ends, for example from the "
                    "destructor of a pthread key.";
}

static void report_non_daemons(struct wait_graph *graph, thread_list alive) {
    struct finding *finding =
        finding_add(graph->findings, FINDING_EXIT_BLOCKED, SEVERITY_NOTE,
                    "main has returned, and the JVM runs until %s %s", threads_phrase(graph, alive),
                    plural(alive.count, "ends", "end"));
    finding_add_threads(finding, alive);
    for (size_t i = 0; i < MIN(alive.count, MOST_EVIDENCE / 2); i++)
        finding_add_evidence(finding, "%s", wait_phrase(graph, alive.items[i]));
    finding->next = "That is normal in a server. If the JVM should have exited, shut down their "
                    "executors or make them daemons.";
}

void report_blocked_exit(struct wait_graph *graph) {
    const struct thread_stack *destroyer = NULL;
    thread_list alive = {0}, ended = {0}, ended_daemons = {0};
    for (const struct thread_stack *thread = graph->threads; thread < graph->threads + graph->count;
         thread++) {
        if (!thread->java)
            continue;
        const struct frame *shutdown =
            java_frame_named(thread, "java.lang.Shutdown.", SHUTDOWN_DEPTH);
        if (shutdown && starts_with(shutdown->site->method->method_name, "runHooks"))
            report_hook(graph, thread);
        else if (shutdown && strcmp(shutdown->site->method->method_name, "halt0") == 0)
            report_halt(graph, thread);
        if (thread->has_ended)
            add_to_list(graph, keeps_jvm_alive(thread->java) ? &ended : &ended_daemons, thread);
        else if (!thread->java->is_virtual && awaits_other_threads(thread))
            destroyer = thread;
    }
    for (size_t i = 0; destroyer && i < graph->kernel_count; i++) {
        const struct thread_stack *thread = &graph->threads[i];
        if (thread->java && thread != destroyer && !thread->has_ended &&
            keeps_jvm_alive(thread->java))
            add_to_list(graph, &alive, thread);
    }
    if (ended.count)
        report_undetached(graph, ended, false, destroyer);
    if (ended_daemons.count)
        report_undetached(graph, ended_daemons, true, destroyer);
    if (alive.count)
        report_non_daemons(graph, alive);
}

/* The causes that lie in who sent a signal, or in who got it. */
#include <signal.h>

#include "analysis/crash/crash_finding.h"

static bool explain_kernel_signal(struct crash_report *report) {
    const struct signal_info *signal = &report->facts->signal;
    struct finding *finding = report->finding;
    if (signal->number == SIGXCPU) {
        finding->summary = "the kernel sent SIGXCPU, as the JVM had used up its limit of CPU time";
        finding->next = "Raise that limit, which ulimit -t or systemd's LimitCPU sets.";
    } else if (signal->number == SIGQUIT) {
        finding->summary = "SIGQUIT came from the terminal, and the JVM did not handle it";
        finding->next = "Ctrl-\\ gives a thread dump only if the JVM runs without -Xrs.";
    } else if (signal->number == SIGSYS) {
        finding->summary =
            crash_text(report, "SIGSYS: a seccomp filter forbade the system call %d %s",
                       signal->system_call, crash_place(report));
        finding->next = "Allow that call in the filter of the container or the service.";
    } else {
        return false;
    }
    return true;
}

static void add_delivery(struct crash_report *report) {
    const struct crash_facts *facts = report->facts;
    finding_add_evidence(report->finding, "the signal's code is %s, which no fault has",
                         signal_code_name(&facts->signal)
                             ?: crash_text(report, "%d", facts->signal.code));
    if (facts->thread)
        finding_add_evidence(report->finding,
                             "it struck \"%s\", whose stack therefore shows no cause",
                             facts->thread);
    report->finding->ranks_last = true;
}

static bool explain_own_signal(struct crash_report *report) {
    if (!struck_a_bystander(report->facts))
        return false;
    report->finding->summary = crash_text(
        report, "%s was sent to the JVM by one of its own threads", signal_phrase(report));
    add_delivery(report);
    report->finding->next =
        "Look through the other threads for native code that calls kill or "
        "pthread_kill, such as a watchdog or a library's own handler of crashes.";
    return true;
}

bool explain_sent_signal(struct crash_report *report) {
    const struct crash_facts *facts = report->facts;
    const struct signal_info *signal = &facts->signal;
    struct finding *finding = report->finding;
    if (!signal_was_sent(signal))
        return signal->has_code && explain_kernel_signal(report);
    if (signal->has_sender && signal->sender_pid == facts->pid)
        return explain_own_signal(report);
    const char *sender =
        !signal->has_sender
            ? (signal->code == SI_USER ? "an unknown process" : "a timer or the like")
        : signal->sender_pid
            ? crash_text(report, "process %d of uid %u", signal->sender_pid, signal->sender_uid)
            : crash_text(report, "a process of uid %u outside the JVM's PID namespace",
                         signal->sender_uid);
    finding->summary = crash_text(report, "%s was sent to the JVM by %s; nothing in it faulted",
                                  signal_phrase(report), sender);
    add_delivery(report);
    finding->next = "Find out who that was: a person, a script or a watchdog, such as systemd's. "
                    "If it was sent because the JVM hung, see any other findings.";
    return true;
}

bool explain_abort(struct crash_report *report) {
    const struct crash_facts *facts = report->facts;
    const struct last_words *words = &facts->last_words;
    struct finding *finding = report->finding;
    const char *what;
    if (!is_abort(facts) && !signal_was_sent(&facts->signal))
        return false;
    if (words->message)
        what = crash_text(report, "the C library aborted with \"%s\"", words->message);
    else if (words->exception_text)
        what = crash_text(report, "a C++ exception of type %s, \"%s\", was not caught",
                          words->exception_type, words->exception_text);
    else if (words->exception_type)
        what =
            crash_text(report, "a C++ exception of type %s was not caught", words->exception_type);
    else if (is_abort(facts))
        what = "abort was called";
    else
        what = crash_text(report, "the JVM's own process sent %s, which arrived",
                          signal_phrase(report));
    finding->summary = crash_text(report, "%s %s", what, crash_place(report));
    if (!is_abort(facts) || facts->signal.number == SIGABRT)
        finding_add_evidence(finding, "the process sent itself %s, with the code %s",
                             signal_phrase(report), signal_code_name(&facts->signal));
    else
        finding_add_evidence(finding, "SIGABRT did not end the JVM%s, so abort caused a %s",
                             facts->pid == 1 ? ", which is pid 1" : "",
                             fatal_signal_name(facts->signal.number));
    if (strstr(words->message ?: "", "stack smashing"))
        finding->next = ADVICE_FOR_SMASHED_STACK;
    if (words->exception_type && !words->message)
        finding->next = "Catch it in the native method, and throw a Java exception in its place: "
                        "a C++ exception cannot pass through Java frames.";
    return true;
}

static const char *loss_phrase(struct crash_report *report) {
    const struct signal_loss *loss = &report->facts->signal_loss;
    const char *name = fatal_signal_name(report->facts->signal.number);
    if (loss->kind == SIGNAL_BLOCKED)
        return crash_text(report, "native code had blocked %s in that thread", name);
    if (loss->kind == SIGNAL_RESET)
        return crash_text(report, "native code had reset the JVM's handler of %s, or blocked it",
                          name);
    if (!loss->handler)
        return crash_text(report, "another handler took %s and raised it again", name);
    const char *handler = frame_phrase(report, &(struct frame){.site = loss->handler});
    return loss->kind == SIGNAL_PASSED_ON
               ? crash_text(report, "the JVM passed %s on to the handler %s", name, handler)
               : crash_text(report, "the handler %s took %s from the JVM", handler, name);
}

bool explain_lost_signal(struct crash_report *report) {
    const struct signal_loss *loss = &report->facts->signal_loss;
    struct finding *finding = report->finding;
    if (!loss->kind || !loss->was_routine)
        return false;
    finding->summary = crash_text(report, "%s, so a fault that the JVM relies on was fatal: %s %s",
                                  loss_phrase(report), signal_phrase(report), crash_place(report));
    finding_add_evidence(finding, "the JVM causes such faults on purpose, for null checks, "
                                  "safepoints and stack checks, and its own handler recovers");
    finding->next =
        loss->kind == SIGNAL_BLOCKED
            ? "Native code must restore a thread's signal mask before Java code runs in it."
            : "Start the JVM with the JDK's libjsig.so in LD_PRELOAD, which keeps its "
              "handler first, or tell that library to install no signal handlers.";
    return true;
}

void add_signal_loss_evidence(struct crash_report *report) {
    const struct signal_loss *loss = &report->facts->signal_loss;
    if (!loss->kind)
        return;
    finding_add_evidence(report->finding, "there is no hs_err file, because %s",
                         loss->was_routine ? "the JVM's handler never ran" : loss_phrase(report));
    for (size_t i = 0; i < loss->suspects.count; i++)
        finding_add_evidence(report->finding, "%s", loss->suspects.items[i]);
}

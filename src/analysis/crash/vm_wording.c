/* The VM's own errors, and faults in its compilers and collectors. */
#include "analysis/crash/crash_finding.h"
#include "base/writer.h"
#include "session/thread_role.h"

const char *application_place(struct crash_report *report) {
    struct crash_facts rest = *report->facts;
    while (rest.frame_count && rest.frames->site->kind > FRAME_JAVA) {
        rest.frames++;
        rest.frame_count--;
    }
    return crash_place(rest.frame_count ? &(struct crash_report){&rest, report->finding} : report);
}

/* `C2 was compiling com.acme.Cart.total` */
static const char *compilation_phrase(struct crash_report *report) {
    const struct compilation *task = &report->facts->vm.compilation;
    AUTO_WRITER struct writer holder = {0};
    for (const char *at = task->class_name; *at; at++)
        write_bytes(&holder, *at == '/' ? "." : at, 1);
    return crash_text(
        report, "%s was compiling %s.%s%s", task->compiler ?: "the JIT", writer_string(&holder),
        task->method_name ?: "?",
        task->is_osr ? crash_text(report, " for a loop at bci %d (OSR)", task->osr_bci) : "");
}

static const char *advise_on_compilation(struct crash_report *report) {
    const struct compilation *task = &report->facts->vm.compilation;
    return crash_text(report,
                      "Run with %s so that this method is not compiled. Then try the newest update "
                      "of this JDK, and report the crash to its vendor, with any replay_pid file.",
                      exclude_option(report, task->class_name, task->method_name ?: "*"));
}

static bool explain_jni_error(struct crash_report *report) {
    const char *message = report->facts->vm.error.message;
    report->finding->summary =
        crash_text(report, "the JVM stopped on a fatal error of JNI%s %s",
                   message ? crash_text(report, ", \"%s\",", message) : "", crash_place(report));
    finding_add_evidence(report->finding,
                         "native code has called FatalError, or has failed a check of -Xcheck:jni; "
                         "the JVM writes no hs_err file for either");
    report->finding->next = "Look at that call of JNI in the native code, or give the message and "
                            "this stack to its authors.";
    return true;
}

static void add_message(struct crash_report *report) {
    const struct vm_error *error = &report->facts->vm.error;
    const char *source =
        error->file ? crash_text(report, " at %s:%d", error->file, error->line) : "";
    if (error->message)
        finding_add_evidence(report->finding, "the VM reported \"%s\"%s", error->message, source);
    else
        finding_add_evidence(report->finding, "the VM reported an error%s", source);
}

bool explain_vm_error(struct crash_report *report) {
    const struct vm_facts *vm = &report->facts->vm;
    struct finding *finding = report->finding;
    if (!vm->error.kind)
        return false;
    if (vm->error.kind == VM_ERROR_JNI)
        return explain_jni_error(report);
    add_message(report);
    const char *message = vm->error.message ?: "an internal error";
    /* A compiler that asks for too much is avoided like one that crashes. */
    if (explain_out_of_memory(report)) {
        if (!vm->compilation.class_name)
            return true;
        finding->next = crash_text(
            report, "%s If it is always this method that fails, run with %s.", finding->next,
            exclude_option(report, vm->compilation.class_name, vm->compilation.method_name ?: "*"));
        finding_add_evidence(finding, "%s", compilation_phrase(report));
    } else if (vm->compilation.class_name) {
        finding->summary = crash_text(report, "the JVM gave up with \"%s\" while %s", message,
                                      compilation_phrase(report));
        finding_add_evidence(finding, "that was %s", crash_place(report));
        finding->next = advise_on_compilation(report);
    } else if (starts_with(message, "fatal error: Saw ")) {
        finding->summary =
            crash_text(report, "the JVM was told to abort on an exception: \"%s\", %s",
                       message + strlen("fatal error: "), application_place(report));
        finding->next = "This is what -XX:AbortVMOnException asks for. The thread's stack shows "
                        "where it was thrown; remove the flag to let the application handle it.";
    } else {
        finding->summary =
            crash_text(report, "the JVM gave up with \"%s\" %s", message, crash_place(report));
        if (strstr(message, "Safepoint sync time longer"))
            finding->next = "This is what -XX:+AbortVMOnSafepointTimeout asks for. Look for the "
                            "thread that was still running Java code or VM code.";
    }
    return true;
}

/* The VM thread collects too. Its frames tell that, or without symbols the log of its operations.
 */
static bool is_collecting(const struct crash_facts *facts) {
    static const char *const FRAMES[] = {
        "::collect", "Collection::", "GangWorker::", "GCTaskThread::", "ConcurrentGCThread::"};
    const char *thread = facts->thread ?: "";
    const struct vm_event *operation = unfinished_operation(facts);
    bool is_collector =
        role_by_name(thread, ROLE_UNKNOWN) == ROLE_GC ||
        (operation && strcmp(thread, "VM Thread") == 0 &&
         (strstr(operation->text, "Collect") || strstr(operation->text, "ParallelGC")));
    bool is_in_vm = false;
    for (size_t i = 0; i < facts->frame_count; i++) {
        const struct site *site = facts->frames[i].site;
        if (site->kind <= FRAME_JAVA)
            return false;
        if (!starts_with(site->module ?: "", "libjvm"))
            continue;
        is_in_vm = true;
        for (size_t j = 0; site->name && j < COUNT_OF(FRAMES); j++)
            is_collector |= strstr(site->name, FRAMES[j]) != NULL;
    }
    return is_collector && is_in_vm;
}

static const char *neighbour_phrase(struct crash_report *report) {
    const struct damaged_object *damage = &report->facts->vm.damage;
    return crash_text(report, "the %s at " ADDRESS_FORMAT, damage->neighbour.type,
                      damage->neighbour.range.begin);
}

static void add_overrun(struct crash_report *report) {
    const struct damaged_object *damage = &report->facts->vm.damage;
    uint64_t end = damage->neighbour.range.end;
    if (end == damage->address)
        finding_add_evidence(report->finding, "%s is intact, and ends exactly there",
                             neighbour_phrase(report));
    else
        finding_add_evidence(report->finding,
                             "no header is left in the %" PRIu64
                             " bytes before it, back to the end "
                             "of %s",
                             damage->address - end, neighbour_phrase(report));
    if (damage->spilled >= WORD)
        finding_add_evidence(report->finding,
                             "its last word, " ADDRESS_FORMAT ", repeats for %" PRIu64
                             " bytes past its end, so a write has overrun it",
                             damage->last_word, damage->spilled);
    if (damage->neighbour.is_primitive_array)
        report->finding->next =
            crash_text(report,
                       "Look for JNI code or Unsafe that writes past the end of a %s, as through "
                       "GetPrimitiveArrayCritical. -Xcheck:jni stops JNI code that does.",
                       damage->neighbour.type);
}

static void explain_damage(struct crash_report *report, const char *who) {
    const struct damaged_object *damage = &report->facts->vm.damage;
    struct finding *finding = report->finding;
    finding_add_evidence(finding, "%s %s", signal_phrase(report), crash_place(report));
    finding_add_evidence(finding,
                         "the words at " ADDRESS_FORMAT " are " ADDRESS_FORMAT
                         " and " ADDRESS_FORMAT
                         ", which name no class, and the thread followed them as if they did",
                         damage->address, damage->header[0], damage->header[1]);
    if (range_contains(damage->neighbour.range, damage->address)) {
        finding->summary = crash_text(
            report, "%s crashed on a bad reference to " ADDRESS_FORMAT ", which is inside %s", who,
            damage->address, neighbour_phrase(report));
    } else if (damage->neighbour.type) {
        finding->summary = crash_text(
            report, "%s crashed on the damaged object at " ADDRESS_FORMAT ", which follows %s", who,
            damage->address, neighbour_phrase(report));
        add_overrun(report);
    } else {
        finding->summary = crash_text(
            report, "%s crashed on a reference to " ADDRESS_FORMAT ", which has no valid header",
            who, damage->address);
        finding_add_evidence(finding, "the object before it could not be established, so either "
                                      "the header or the reference may be what is damaged");
    }
}

bool explain_vm_thread_fault(struct crash_report *report) {
    const struct crash_facts *facts = report->facts;
    struct finding *finding = report->finding;
    if (!signal_is_fault(&facts->signal))
        return false;
    if (facts->vm.compilation.class_name && !facts->vm.damage.address) {
        finding->summary = crash_text(report, "the JVM crashed with %s while %s",
                                      signal_phrase(report), compilation_phrase(report));
        finding_add_evidence(finding, "that was %s", crash_place(report));
        finding->next = advise_on_compilation(report);
        return true;
    }
    if (facts->vm.damage.address) {
        explain_damage(report, is_collecting(facts) ? "the collector" : "the JVM");
    } else if (is_collecting(facts)) {
        finding->summary = crash_text(report, "the collector crashed with %s %s",
                                      signal_phrase(report), crash_place(report));
        finding_add_evidence(finding, "it is not known which object it was working on");
    } else {
        return false;
    }
    finding->next = finding->next
                        ?: "Something has probably damaged the heap earlier, most often JNI code "
                           "or Unsafe. Run "
                           "with -Xcheck:jni, and with -XX:+UnlockDiagnosticVMOptions "
                           "-XX:+VerifyBeforeGC to stop "
                           "sooner after the damage. If there is no such code, try the newest "
                           "update of this JDK.";
    return true;
}

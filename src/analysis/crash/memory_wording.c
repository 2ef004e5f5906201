/* Which memory has run out, and what to do about that. */
#include "analysis/crash/crash_finding.h"
#include "base/quantity.h"
#include "base/writer.h"

#define MOST_FRAMES 16

static bool has_frame(const struct crash_facts *facts, const char *part) {
    for (size_t i = 0; i < MIN(facts->frame_count, MOST_FRAMES); i++)
        if (strstr(facts->frames[i].site->name ?: "", part))
            return true;
    return false;
}

/* Through JDK 17, AbortVMOnException leaves out the message. The code that throws still tells. */
static const char *reason_by_thrower(const struct crash_facts *facts) {
    if (has_frame(facts, "JVM_StartThread") || has_frame(facts, "java.lang.Thread.start0"))
        return "unable to create native thread";
    if (has_frame(facts, "java.nio.Bits.reserveMemory"))
        return "Direct buffer memory";
    if (has_frame(facts, "Metaspace::"))
        return "Metaspace";
    return has_frame(facts, "Unsafe.allocateMemory") ? "Unable to allocate native memory" : "";
}

/* The message of the OutOfMemoryError, "" if that is unknown, or NULL for any other error. */
static const char *out_of_memory_reason(struct crash_report *report) {
    static const char CRASH[] = "OutOfMemory encountered: ",
                      ABORT[] = "Saw java.lang.OutOfMemoryError", ENDING[] = ", aborting";
    const char *message = report->facts->vm.error.message ?: "";
    if (starts_with(message, "fatal error: "))
        message += strlen("fatal error: ");
    if (starts_with(message, CRASH))
        return message + strlen(CRASH);
    if (!starts_with(message, ABORT))
        return NULL;
    message += strlen(ABORT);
    if (!starts_with(message, ": "))
        return reason_by_thrower(report->facts);
    message += strlen(": ");
    size_t length = strlen(message) - (ends_with(message, ENDING) ? strlen(ENDING) : 0);
    return crash_text(report, "%.*s", (int)length, message);
}

static void add_limit(struct crash_report *report, const char *flag, uint64_t limit) {
    if (limit)
        finding_add_evidence(report->finding, "%s is %s", flag, spell_size(limit).text);
}

static void add_heap_use(struct crash_report *report) {
    const struct vm_facts *vm = &report->facts->vm;
    if (vm->heap_used && vm->heap_limit)
        finding_add_evidence(report->finding, "the heap holds %s of its limit of %s (%.0f%%)",
                             spell_size(vm->heap_used).text, spell_size(vm->heap_limit).text,
                             100.0 * (double)vm->heap_used / (double)vm->heap_limit);
    else
        add_limit(report, "the heap's limit", vm->heap_limit);
}

static const char *advise_on_heap(struct crash_report *report) {
    const struct vm_facts *vm = &report->facts->vm;
    add_heap_use(report);
    if (vm->heap_used && vm->heap_used < vm->heap_limit / 2)
        return "The heap is less than half full, so this one request was probably too large. Check "
               "the size that this code asks for, or raise -Xmx.";
    if (!vm->has_heap)
        return "Keep a core or a heap dump (-XX:+HeapDumpOnOutOfMemoryError) next time: `jhsdb-c "
               "heap` shows what fills either. If it is all needed, raise -Xmx.";
    return "Run `jhsdb-c heap` on the same target to see what fills the heap, and what holds that. "
           "If it is all needed, raise -Xmx.";
}

static const char *advise_on_classes(struct crash_report *report, const char *flag,
                                     uint64_t limit) {
    add_limit(report, flag, limit);
    return crash_text(
        report,
        "Class metadata has filled its space. `jhsdb-c jmap --clstats` on %s shows "
        "which class loaders hold it; many of one kind are a leak. Otherwise raise %s.",
        report->facts->vm.has_heap ? "the same target" : "a core", flag);
}

static void add_thread_count(struct crash_report *report) {
    if (report->facts->vm.thread_count)
        finding_add_evidence(report->finding, "the process has %zu threads",
                             report->facts->vm.thread_count);
}

static const char *advise_on_native_memory(struct crash_report *report) {
    add_heap_use(report);
    add_thread_count(report);
    return "The system has refused memory. Check the machine's free memory and swap, `ulimit -v`, "
           "vm.overcommit_memory and vm.max_map_count. A lower -Xmx leaves more for the rest, and "
           "-XX:NativeMemoryTracking=summary shows what the VM itself takes.";
}

static const char *advise(struct crash_report *report, const char *reason) {
    const struct vm_facts *vm = &report->facts->vm;
    if (starts_with(reason, "Java heap space") || starts_with(reason, "GC overhead"))
        return advise_on_heap(report);
    if (starts_with(reason, "Metaspace"))
        return advise_on_classes(report, "-XX:MaxMetaspaceSize", vm->metaspace_limit);
    if (starts_with(reason, "Compressed class space"))
        return advise_on_classes(report, "-XX:CompressedClassSpaceSize", vm->class_space_limit);
    if (starts_with(reason, "Requested array size"))
        return "No heap can hold an array of that length. Check how this code works it out.";
    if (strstr(reason, "native thread")) {
        add_thread_count(report);
        return "The system has refused a thread. Check `ulimit -u`, the cgroup's pids.max and the "
               "size of its stack. If there are too many threads, `stack --group` shows which.";
    }
    if (strcasestr(reason, "direct buffer memory")) {
        add_limit(report, "-XX:MaxDirectMemorySize", vm->direct_memory_limit);
        return "Direct buffers are freed only when they are collected. Look for what keeps "
               "DirectByteBuffer objects, or raise -XX:MaxDirectMemorySize.";
    }
    if (starts_with(reason, "Unable to ") || starts_with(reason, "C heap"))
        return advise_on_native_memory(report);
    add_heap_use(report);
    return "Look at the code that threw it. With -XX:+CrashOnOutOfMemoryError, the VM says whether "
           "the heap or metaspace has run out.";
}

bool explain_out_of_memory(struct crash_report *report) {
    static const char *const CALLS[] = {[VM_ERROR_MALLOC] = "malloc",
                                        [VM_ERROR_MMAP] = "mmap",
                                        [VM_ERROR_MPROTECT] = "mprotect",
                                        [VM_ERROR_JNI] = NULL};
    const struct vm_error *error = &report->facts->vm.error;
    struct finding *finding = report->finding;
    const char *reason = error->kind == VM_ERROR_INTERNAL ? out_of_memory_reason(report) : NULL;
    if (CALLS[error->kind]) {
        finding->summary =
            crash_text(report, "the JVM ran out of native memory: %s of %s failed %s",
                       CALLS[error->kind], spell_size(error->size).text, crash_place(report));
        finding_add_evidence(finding, "it asked for %" PRIu64 " bytes", error->size);
        finding->next = advise_on_native_memory(report);
    } else if (reason) {
        finding->summary = crash_text(report, "the JVM died of OutOfMemoryError%s%s, %s",
                                      *reason ? ": " : "", reason, application_place(report));
        finding->next = advise(report, reason);
    } else {
        return false;
    }
    finding->kind = FINDING_OUT_OF_MEMORY;
    return true;
}

/* Where a crash happened, in whose code, and what to do about that. */
#include "analysis/crash/crash_finding.h"
#include "analysis/threads/code_origin.h"
#include "base/writer.h"

const char *crash_text(struct crash_report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(report->finding->owner->arena, format, arguments);
    va_end(arguments);
    return text;
}

const char *signal_phrase(struct crash_report *report) {
    const struct signal_info *signal = &report->facts->signal;
    const char *name = fatal_signal_name(signal->number) ?: "an unknown signal";
    if (signal_has_address(signal))
        return crash_text(report, "%s at address " ADDRESS_FORMAT, name, signal->address);
    return signal_is_fault(signal) ? crash_text(report, "%s with no fault address", name) : name;
}

const char *frame_phrase(struct crash_report *report, const struct frame *frame) {
    const struct site *site = frame->site;
    if (!site->name && site->module)
        return crash_text(report, "%s+0x%" PRIx64, site->module, site->module_offset);
    if (!site->name)
        return crash_text(report, "unknown code at " ADDRESS_FORMAT, frame->pc);
    const char *text =
        crash_text(report, site->kind == FRAME_STUB ? "the VM's stub %s" : "%s", site->name);
    if (site->file && site->line > 0)
        text = crash_text(report, "%s (%s:%d)", text, site->file, site->line);
    return site->module ? crash_text(report, "%s of %s", text, site->module) : text;
}

const struct frame *blamed_frame(const struct crash_facts *facts) {
    for (size_t i = 0; i < facts->frame_count; i++) {
        const struct site *site = facts->frames[i].site;
        /* Beyond missing frames, no one is known to have made the call. */
        if (site->kind == FRAME_UNKNOWN && i)
            break;
        if (site->kind <= FRAME_NATIVE && !is_system_library(site->module))
            return &facts->frames[i];
    }
    return NULL;
}

const char *crash_place(struct crash_report *report) {
    const struct crash_facts *facts = report->facts;
    const struct frame *blamed = blamed_frame(facts);
    /* The function of the C library that was called says more than its innards do. */
    const struct frame *first = blamed && blamed > facts->frames ? blamed - 1 : facts->frames;
    const char *text = "";
    if (facts->frame_count && first != blamed && first->site->kind != FRAME_UNKNOWN)
        text = crash_text(report, "in %s, ", frame_phrase(report, first));
    if (blamed)
        text = crash_text(report, "%s%s %s, ", text, *text ? "called by" : "in",
                          frame_phrase(report, blamed));
    return facts->thread ? crash_text(report, "%sin the thread \"%s\"", text, facts->thread)
                         : crash_text(report, "%sin an unknown thread", text);
}

const char *exclude_option(struct crash_report *report, const char *class_name,
                           const char *method_name) {
    /* The end of a hidden class's name differs from run to run. */
    const char *lambda = strstr(class_name, "$$Lambda");
    const char *varying = lambda ? lambda + strlen("$$Lambda")
                                 : strstr(class_name, "+0x") ?: strstr(class_name, "/0x");
    AUTO_WRITER struct writer holder = {0};
    for (const char *at = class_name; *at && at != varying; at++)
        write_bytes(&holder, *at == '.' ? "/" : at, 1);
    const char *option = crash_text(report, "-XX:CompileCommand=exclude,%s%s.%s",
                                    writer_string(&holder), varying ? "*" : "", method_name);
    return strpbrk(option, "$<*") ? crash_text(report, "'%s'", option) : option;
}

/* The first in a library of the application's, among the native frames at the top. Or NULL. */
static const struct frame *foreign_frame(const struct crash_facts *facts) {
    for (size_t i = 0; i < facts->frame_count; i++) {
        const struct site *site = facts->frames[i].site;
        if (site->kind != FRAME_NATIVE && (i || site->kind != FRAME_UNKNOWN))
            break;
        if (site->module && !is_system_library(site->module) && !is_jdk_library(site->module))
            return &facts->frames[i];
    }
    return NULL;
}

/* A native method of the application's whose C function has ended in a tail call, or NULL. */
static const struct frame *frameless_native_method(const struct crash_facts *facts) {
    size_t i = 0;
    while (i < facts->frame_count && facts->frames[i].site->kind > FRAME_JAVA)
        if (facts->frames[i++].site->kind == FRAME_STUB)
            return NULL;
    if (!i || i == facts->frame_count)
        return NULL;
    const struct site *site = facts->frames[i].site;
    bool is_in_jni = false;
    for (size_t j = 0; j < i; j++)
        is_in_jni |= starts_with(facts->frames[j].site->name ?: "", "jni_");
    return site->method && (site->method->is_native || is_in_jni) &&
                   java_code_origin(site->name) != ORIGIN_JDK
               ? &facts->frames[i]
               : NULL;
}

static bool is_in_unsafe(const struct crash_facts *facts) {
    for (size_t i = 0; i < facts->frame_count; i++) {
        const struct site *site = facts->frames[i].site;
        if (site->kind <= FRAME_JAVA)
            return strstr(site->name ?: "", "misc.Unsafe.") != NULL;
    }
    return false;
}

static bool is_in_allocator(const struct crash_facts *facts) {
    static const char *const NAMES[] = {"malloc", "free", "calloc", "realloc"};
    /* jemalloc, tcmalloc and mimalloc stand in for it. */
    const struct frame *blamed = blamed_frame(facts);
    if (blamed && strstr(blamed->site->module ?: "", "malloc"))
        return true;
    for (size_t i = 0; i < facts->frame_count && is_system_library(facts->frames[i].site->module);
         i++)
        for (size_t j = 0; j < COUNT_OF(NAMES); j++)
            if (ends_with(facts->frames[i].site->name ?: "", NAMES[j]))
                return true;
    return false;
}

static const char *advice_for_compiled_code(struct crash_report *report,
                                            const struct frame *frame) {
    const struct frame *end = report->facts->frames + report->facts->frame_count;
    while (frame->site->kind == FRAME_INLINED && frame + 1 < end)
        frame++;
    const struct java_method *method = frame->site->method;
    const char *advice = "Java code faults when Unsafe or a direct buffer is given memory that is "
                         "not there, or when native code has damaged the heap: check those first.";
    if (frame->site->kind != FRAME_COMPILED || !method)
        return advice;
    return crash_text(report, "%s To rule out the compiler, run with %s.", advice,
                      exclude_option(report, method->class_name, method->method_name));
}

const char *advice_for_code(struct crash_report *report) {
    const struct crash_facts *facts = report->facts;
    const struct frame *blamed = blamed_frame(facts);
    const struct frame *foreign = foreign_frame(facts);
    if (is_in_allocator(facts))
        return "Native code has damaged malloc's heap, perhaps earlier and in another thread. Look "
               "for a double free or an overrun with -Xcheck:jni, or with the native libraries "
               "built with AddressSanitizer.";
    if (foreign && blamed && blamed < foreign && is_jdk_library(blamed->site->module))
        return crash_text(report,
                          "The JVM was called by %s, probably with a bad argument to %s. Run with "
                          "-Xcheck:jni, which names such a call.",
                          frame_phrase(report, foreign), frame_phrase(report, foreign - 1));
    if (foreign)
        return crash_text(report,
                          "This is the code of %s, and not of the JVM. Check what Java passes to "
                          "it, and update it or give its authors this stack.",
                          foreign->site->module);
    const struct frame *method = frameless_native_method(facts);
    if (method)
        return crash_text(
            report,
            "The native method %s has probably passed on a bad argument; the "
            "frame of its C function is not shown. Check that function, and run with -Xcheck:jni.",
            method->site->name);
    if (blamed && blamed->site->kind == FRAME_STUB &&
        strstr(blamed->site->name ?: "", "nep_invoker"))
        return "Java code has called that function through java.lang.foreign. Check its "
               "FunctionDescriptor, and the size and the lifetime of each segment that it is "
               "given.";
    if (is_in_unsafe(facts))
        return "The caller of Unsafe has passed a bad address. Look for memory or a direct buffer "
               "that is used after it was freed or unmapped.";
    if (blamed && blamed->site->kind <= FRAME_STUB)
        return advice_for_compiled_code(report, blamed);
    if (blamed)
        return "This is the JDK's own code. Rule out damage by native code with -Xcheck:jni, then "
               "try the newest update of this JDK, and report it to its vendor if it recurs.";
    return "It is not known whose code this is. Check any native library that the application "
           "loads, and run with -Xcheck:jni.";
}

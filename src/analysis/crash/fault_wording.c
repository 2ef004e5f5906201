/* The causes that the faulting instruction and its address show. */
#include <signal.h>

#include "analysis/crash/crash_finding.h"
#include "analysis/threads/code_origin.h"
#include "analysis/threads/recursion.h"
#include "base/quantity.h"
#include "base/writer.h"

#define MOST_NAMED 4
/* Linux maps nothing below this, by default. */
#define NULL_PAGES (4 * KIB)
#define VECTOR_ALIGNMENT 16

/* `value and list of libscene.so`, with each function once. */
static const char *cycle_phrase(struct crash_report *report, const struct frame *cycle,
                                size_t period) {
    const char *names[MOST_NAMED], *text = "", *module = cycle->site->module;
    size_t count = 0;
    bool has_more = false;
    for (const struct frame *frame = cycle; frame < cycle + period && !has_more; frame++) {
        const char *name = frame->site->name ?: frame_phrase(report, frame);
        size_t seen = 0;
        while (seen < count && strcmp(names[seen], name) != 0)
            seen++;
        has_more = seen == MOST_NAMED;
        if (seen == count && !has_more)
            names[count++] = name;
        if (!frame->site->name || strcmp(frame->site->module ?: "", module ?: "") != 0)
            module = NULL;
    }
    for (size_t i = 0; i < count; i++)
        text = crash_text(report, "%s%s%s", text,
                          !i                            ? ""
                          : i + 1 == count && !has_more ? " and "
                                                        : ", ",
                          names[i]);
    if (has_more)
        return crash_text(report, "%s and others", text);
    return module ? crash_text(report, "%s of %s", text, module) : text;
}

bool explain_stack_overflow(struct crash_report *report) {
    const struct crash_facts *facts = report->facts;
    const struct stack_overflow *overflow = &facts->overflow;
    struct finding *finding = report->finding;
    if (!overflow->has_happened)
        return false;
    struct recursion recursion = longest_recursion(facts->frames, facts->frame_count);
    const struct frame *cycle = facts->frames + recursion.first;
    const char *place =
        recursion.repeats
            ? crash_text(report, "by the recursion of %s, in the thread \"%s\"",
                         cycle_phrase(report, cycle, recursion.period), facts->thread ?: "")
            : crash_place(report);
    finding->summary = crash_text(report, "a stack overflow %s", place);
    if (overflow->stack_size)
        finding->summary = crash_text(report, "%s, whose stack has %s", finding->summary,
                                      spell_size(overflow->stack_size).text);
    if (recursion.repeats) {
        finding_add_evidence(finding, "%zu %s %s times", recursion.period,
                             plural(recursion.period, "frame repeats", "frames repeat"),
                             spell_count(recursion.repeats).text);
        finding_add_evidence(finding, "the stack ran out %s", crash_place(report));
    }
    finding->next = crash_text(
        report, "%s, give the thread a larger stack %s%s.",
        recursion.repeats ? "Limit that recursion, or the nesting of its input. If it is meant to "
                            "go so deep"
                          : "Look for a large local array or alloca there. If it needs that much",
        overflow->option ? "with " : "where native code starts it", overflow->option ?: "");
    return true;
}

static const char *advice_for_file(const struct changed_file *file) {
    if (strstr(file->path, "/hsperfdata_"))
        return "That is the JVM's file of performance counters. Keep its file system from filling "
               "up and other programs from writing to it, or run with -XX:+PerfDisableSharedMem.";
    return "Never write over a file that a running JVM has mapped. Write the new one under another "
           "name and rename it into place, or stop the JVM first.";
}

bool explain_changed_file(struct crash_report *report) {
    const struct changed_file *file = &report->facts->file;
    struct finding *finding = report->finding;
    if (!file->path)
        return false;
    bool is_short = file->has_size && file->size <= file->offset;
    const char *change =
        file->kind == FILE_REWRITTEN  ? "was overwritten while it was loaded"
        : file->kind == FILE_MODIFIED ? "seems to have been overwritten while it was loaded"
        : file->kind == FILE_RESIZED  ? "seems to have been rewritten while it was mapped"
        : is_short                    ? "was cut short while it was mapped"
                                      : "was cut short while it was mapped, or its file system is "
                                        "full or has failed";
    finding->summary = crash_text(report, "the file %s %s: %s %s", file->path, change,
                                  signal_phrase(report), crash_place(report));
    if (file->kind == FILE_REWRITTEN)
        finding_add_evidence(finding, "the library's data has lost the addresses that the loader "
                                      "wrote there, which only truncating its file does");
    else if (file->kind == FILE_MODIFIED)
        finding_add_evidence(
            finding,
            "the file has the same inode, and was last written between its loading and the crash");
    else
        finding_add_evidence(finding, "the JVM %s byte %s of the file",
                             file->kind == FILE_RESIZED ? "has mapped up to" : "needed",
                             spell_count(file->offset).text);
    if (file->has_size)
        finding_add_evidence(finding, "the file at that path now has %s bytes",
                             spell_count(file->size).text);
    finding->severity = file->kind >= FILE_RESIZED ? SEVERITY_SUSPECT : finding->severity;
    finding->next = advice_for_file(file);
    return true;
}

static const char *describe_access(struct crash_report *report) {
    const struct crash_facts *facts = report->facts;
    const struct faulting_instruction *instruction = &facts->instruction;
    uint64_t address, pointer = instruction->pointer;
    bool is_known = accessed_address(facts, &address);
    /* Else the processor refused the instruction before it had looked at any page. */
    bool has_address = signal_has_address(&facts->signal) || facts->signal.is_inferred;
    if (has_address && address == facts->pc && address < NULL_PAGES)
        return "a null function pointer was called";
    if (has_address && address == facts->pc) {
        const struct frame *caller = blamed_frame(facts);
        if (caller && caller->site->module && !is_jdk_library(caller->site->module))
            report->finding->next =
                crash_text(report,
                           "Look in %s for a function pointer that was overwritten, or that has "
                           "outlived its library, as after dlclose.",
                           caller->site->module);
        return "a call, a jump or a return went where there is no code";
    }
    if (instruction->is_return && (!has_address || !is_possible_address(address)))
        report->finding->next = ADVICE_FOR_SMASHED_STACK;
    if (has_address && address < NULL_PAGES)
        return "a null pointer was used";
    if (is_known && instruction->has_pointer && !is_possible_address(address))
        return crash_text(report,
                          instruction->is_return
                              ? "the return address was overwritten with " ADDRESS_FORMAT
                              : "the non-canonical pointer " ADDRESS_FORMAT " was used",
                          pointer);
    if (has_address)
        return facts->signal.code == SEGV_ACCERR ? "memory was used in a way that it does not allow"
                                                 : "a bad pointer was used";
    if (instruction->is_return)
        return "the return address was overwritten";
    if (instruction->has_pointer && pointer % VECTOR_ALIGNMENT && strstr(instruction->text, "mm"))
        return crash_text(report, "a vector instruction used the unaligned pointer " ADDRESS_FORMAT,
                          pointer);
    return facts->signal.has_code ? "the processor refused an instruction" : "the JVM crashed";
}

static bool is_trap(const struct faulting_instruction *instruction) {
    static const char *const MNEMONICS[] = {"ud2", "udf", "brk", "int3"};
    for (size_t i = 0; instruction->text && i < COUNT_OF(MNEMONICS); i++)
        if (starts_with(instruction->text, MNEMONICS[i]))
            return true;
    return false;
}

static const char *describe_fault(struct crash_report *report) {
    const struct signal_info *signal = &report->facts->signal;
    if (signal->number == SIGTRAP || is_trap(&report->facts->instruction))
        return "a trap was reached, as after a failed check,";
    if (signal->number == SIGFPE)
        return signal->code == FPE_INTDIV ? "an integer division by zero, or one that overflows,"
                                          : "an arithmetic exception";
    if (signal->number == SIGILL) {
        report->finding->next = "Check that this code was built for this processor. If it was, "
                                "something has jumped into data, or has written over the code.";
        return "an instruction that the processor does not have";
    }
    if (signal->number == SIGBUS && signal->code == BUS_ADRALN)
        return "an unaligned pointer was used";
    if (signal->number == SIGBUS && signal->code == BUS_MCEERR_AR) {
        report->finding->next = "Read the kernel's log, and have the machine's memory checked.";
        return "the machine's memory has failed";
    }
    if (signal->number == SIGBUS && signal_has_address(signal)) {
        report->finding->next =
            report->facts->fault_place
                ? "Check the free space of /dev/shm and the supply of huge pages."
                : "It is not known what was mapped there. Look for a mapped file that was cut "
                  "short, and for a full disk or /dev/shm.";
        return "the kernel could not supply a page of mapped memory";
    }
    return signal->number == SIGSEGV || signal->number == SIGBUS ? describe_access(report)
                                                                 : "the JVM crashed";
}

bool explain_fault(struct crash_report *report) {
    if (report->facts->signal.number)
        report->finding->summary = crash_text(report, "%s: %s %s", signal_phrase(report),
                                              describe_fault(report), crash_place(report));
    else
        report->finding->summary =
            crash_text(report, "the JVM gave up with a fatal error %s", crash_place(report));
    return true;
}

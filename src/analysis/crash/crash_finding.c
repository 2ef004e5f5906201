#include "analysis/crash/crash_finding.h"

#include "analysis/threads/code_origin.h"
#include "analysis/threads/recursion.h"
#include "base/quantity.h"
#include "base/writer.h"

#define MOST_INLINED 12

/* The more particular come first. The last recognises any crash. */
static bool (*const CAUSES[])(struct crash_report *report) = {
    explain_sent_signal, explain_lost_signal,  explain_stack_overflow,  explain_vm_error,
    explain_abort,       explain_changed_file, explain_vm_thread_fault, explain_fault,
};

static void add_signal(struct crash_report *report) {
    const struct crash_facts *facts = report->facts;
    const struct signal_info *signal = &facts->signal;
    const char *code = signal_code_name(signal) ?: crash_text(report, "code %d", signal->code);
    if (signal->is_inferred)
        finding_add_evidence(report->finding, "the kernel's account of the fault is lost, but the "
                                              "instruction cannot have run without one");
    else if (signal_has_address(signal) && facts->fault_place)
        finding_add_evidence(report->finding,
                             "the kernel gave %s and the address " ADDRESS_FORMAT ", which is %s",
                             code, signal->address, facts->fault_place);
    else if (signal_has_address(signal))
        finding_add_evidence(report->finding, "the kernel gave %s and the address " ADDRESS_FORMAT,
                             code, signal->address);
    else
        finding_add_evidence(report->finding, "the kernel gave %s and no address", code);
}

static void add_instruction(struct crash_report *report) {
    const struct faulting_instruction *instruction = &report->facts->instruction;
    if (instruction->unread)
        finding_add_evidence(report->finding, "the instruction is not shown, as %s",
                             instruction->unread);
    if (!instruction->text)
        return;
    finding_add_evidence(report->finding, "the instruction at " ADDRESS_FORMAT " is `%s`",
                         report->facts->pc, instruction->text);
    for (size_t i = 0; i < instruction->register_count; i++) {
        const struct used_register *used = &instruction->registers[i];
        finding_add_evidence(report->finding, "%s holds " ADDRESS_FORMAT "%s%s", used->name,
                             used->value, used->meaning ? ", which is " : "", used->meaning ?: "");
    }
}

static void add_inline_chain(struct crash_report *report) {
    const struct crash_facts *facts = report->facts;
    const struct frame *frame = blamed_frame(facts), *end = facts->frames + facts->frame_count;
    if (!frame || (frame->site->kind != FRAME_INLINED && frame->site->kind != FRAME_COMPILED))
        return;
    const char *chain = frame_phrase(report, frame);
    bool is_approximate = frame->approximate;
    for (size_t depth = 1; frame->site->kind == FRAME_INLINED && frame + 1 < end; depth++)
        if ((++frame)->site->kind != FRAME_INLINED || depth < MOST_INLINED)
            chain = crash_text(report, "%s, inlined into %s", chain, frame_phrase(report, frame));
    const struct nmethod_info *nmethod = frame->site->nmethod;
    if (nmethod && nmethod->compiler)
        finding_add_evidence(
            report->finding, "the code is what %s made of %s%s", nmethod->compiler, chain,
            is_approximate ? "; that is the nearest place that the compiler has recorded" : "");
}

static void add_java_caller(struct crash_report *report) {
    const struct crash_facts *facts = report->facts;
    const struct frame *innermost = NULL, *own = NULL;
    for (size_t i = 0; i < facts->frame_count && !own; i++) {
        const struct site *site = facts->frames[i].site;
        if (site->kind > FRAME_JAVA || !site->name)
            continue;
        innermost = innermost ?: &facts->frames[i];
        if (java_code_origin(site->name) == ORIGIN_APPLICATION &&
            !(site->method && site->method->is_native))
            own = &facts->frames[i];
    }
    if (innermost && innermost != own && innermost != blamed_frame(facts) &&
        !starts_with(innermost->site->name, "java.lang.invoke."))
        finding_add_evidence(report->finding, "its innermost Java frame is %s",
                             frame_phrase(report, innermost));
    if (own && own != blamed_frame(facts) &&
        !strstr(report->finding->summary,
                crash_text(report, " in %s, ", frame_phrase(report, own))))
        finding_add_evidence(report->finding, "the application came there from %s",
                             frame_phrase(report, own));
}

struct finding *report_crash(const struct crash_facts *facts, struct findings *findings) {
    struct finding *finding = finding_add(findings, FINDING_CRASH, SEVERITY_PROBLEM, "a crash");
    struct crash_report report = {facts, finding};
    size_t cause = 0;
    while (!CAUSES[cause](&report))
        cause++;
    if (facts->handler_state)
        finding->summary = crash_text(&report, "%s; its error handler is %s", finding->summary,
                                      facts->handler_state);
    /* A signal from outside strikes any thread, wherever that is. */
    if (CAUSES[cause] != explain_sent_signal) {
        if (facts->thread)
            finding_add_thread(finding, facts->thread);
        if (signal_is_fault(&facts->signal) && !is_abort(facts)) {
            add_signal(&report);
            add_instruction(&report);
        }
        add_inline_chain(&report);
        add_java_caller(&report);
        add_signal_loss_evidence(&report);
    }
    add_vm_evidence(&report);
    for (size_t i = 0; i < facts->unread.count; i++)
        finding_add_evidence(finding, "%s", facts->unread.items[i]);
    finding->next = finding->next ?: advice_for_code(&report);
    return finding;
}

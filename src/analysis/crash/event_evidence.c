/* The few of the VM's logged events that bear on a crash. */
#include "analysis/crash/crash_finding.h"

#define MOST_QUOTED 200

/* The latest event with that text, in the logs whose names have that part. Or NULL. */
static const struct vm_event *latest(const struct crash_facts *facts, const char *log_name,
                                     const char *text) {
    const event_logs *logs = &facts->vm.events;
    const struct vm_event *found = NULL;
    for (const struct event_log *log = logs->items; log && log < logs->items + logs->count; log++)
        for (size_t i = 0; strstr(log->name, log_name) && i < log->events.count; i++) {
            const struct vm_event *event = &log->events.items[i];
            if (strstr(event->text, text) && (!found || event->time >= found->time))
                found = event;
        }
    return found;
}

static void quote(struct crash_report *report, const struct vm_event *event) {
    if (!event)
        return;
    size_t line = strcspn(event->text, "\n"), length = MIN(line, MOST_QUOTED);
    while (length && (event->text[length] & 0xc0) == 0x80) /* within a character */
        length--;
    finding_add_evidence(report->finding, "at %.3f s the VM logged \"%.*s%s\"", event->time,
                         (int)length, event->text, length < line ? "..." : "");
}

static void add_collections(struct crash_report *report) {
    const event_logs *logs = &report->facts->vm.events;
    for (const struct event_log *log = logs->items; log && log < logs->items + logs->count; log++) {
        size_t count = 0;
        double first = 0, last = 0;
        for (size_t i = 0; starts_with(log->name, "GC Heap") && i < log->events.count; i++) {
            const struct vm_event *event = &log->events.items[i];
            if (!strcasestr(event->text, "heap before"))
                continue;
            first = count++ ? first : event->time;
            last = event->time;
        }
        if (count > 1)
            finding_add_evidence(report->finding,
                                 "its last %zu collections began between %.3f s and %.3f s after "
                                 "it started; `events --log gc` has the heap's use at each",
                                 count, first, last);
    }
}

const struct vm_event *unfinished_operation(const struct crash_facts *facts) {
    const struct vm_event *event = latest(facts, "", "VM operation: ");
    return event && starts_with(event->text, "Executing") && !ends_with(event->text, " done")
               ? event
               : NULL;
}

void add_vm_evidence(struct crash_report *report) {
    const struct crash_facts *facts = report->facts;
    const struct frame *blamed = blamed_frame(facts);
    const struct site *site = blamed ? blamed->site : NULL;
    if (report->finding->kind == FINDING_OUT_OF_MEMORY) {
        add_collections(report);
        return;
    }
    quote(report, unfinished_operation(facts));
    /* Errors that native code may have ignored, or that left something half done. */
    quote(report, latest(facts, "exceptions", "java/lang/OutOfMemoryError"));
    quote(report, latest(facts, "exceptions", "java/lang/StackOverflowError"));
    if (site && site->kind <= FRAME_JAVA && site->name) {
        quote(report,
              latest(facts, "Deoptimization", crash_text(report, "method=%s(", site->name)));
        quote(report, latest(facts, "redefined", ""));
    }
    if (facts->frame_count && facts->frames->site->kind == FRAME_UNKNOWN)
        quote(report, latest(facts, "", "nloaded shared library"));
}

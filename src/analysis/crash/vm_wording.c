#include "analysis/crash/crash_finding.h"

bool explain_vm_error(struct crash_report *report) {
    if (!report->facts->vm.message)
        return false;
    report->finding->summary = crash_text(report, "the JVM gave up with \"%s\" %s",
                                          report->facts->vm.message, crash_place(report));
    return true;
}

bool explain_vm_thread_fault(struct crash_report *report) {
    (void)report;
    return false;
}

void add_vm_evidence(struct crash_report *report) {
    (void)report;
}

/* One finding from the facts of a crash: what happened, where, in whose code, and what to do. */
#pragma once

#include "analysis/crash/crash_facts.h"

struct finding *report_crash(const struct crash_facts *facts, struct findings *findings);

/* The rest is for the files that word a part of it. */

struct crash_report {
    const struct crash_facts *facts;
    struct finding *finding; /* a `crash` and a problem, unless a cause changes that */
};

/* In the finding's arena. Never NULL. */
const char *crash_text(struct crash_report *report, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* `in memcpy of libc.so.6, called by parse of libjson.so, in the thread "worker"` */
const char *crash_place(struct crash_report *report);

/* The same from the innermost Java frame on, if there is one. */
const char *application_place(struct crash_report *report);

/* `parse (json.c:41) of libjson.so` */
const char *frame_phrase(struct crash_report *report, const struct frame *frame);

/* The innermost frame that is known and not the C library's, or NULL. */
const struct frame *blamed_frame(const struct crash_facts *facts);

/* What to do about a fault in that frame's code, for a cause that has no better advice. */
const char *advice_for_code(struct crash_report *report);

#define ADVICE_FOR_SMASHED_STACK                                                                   \
    "Look for a write past the end of a local array of that function, which AddressSanitizer "     \
    "would stop."

/* `-XX:CompileCommand=exclude,com/acme/Cart.total`, quoted for a shell if need be. */
const char *exclude_option(struct crash_report *report, const char *class_name,
                           const char *method_name);

/* `SIGSEGV at address 0x0000000000000018`, with no more than the kernel has said. */
const char *signal_phrase(struct crash_report *report);

/*
 * Causes. The first that recognises the crash sets the finding's `summary` and `next`, adds the
 * evidence for them, and returns true. They are listed in crash_finding.c.
 */

bool explain_sent_signal(struct crash_report *report);
bool explain_stack_overflow(struct crash_report *report);
bool explain_vm_error(struct crash_report *report);
bool explain_abort(struct crash_report *report);
bool explain_changed_file(struct crash_report *report);
bool explain_lost_signal(struct crash_report *report);
bool explain_vm_thread_fault(struct crash_report *report);
bool explain_fault(struct crash_report *report);

bool explain_out_of_memory(struct crash_report *report); /* a part of explain_vm_error */

void add_signal_loss_evidence(struct crash_report *report);

/* The logged beginning of a VM operation whose end was not logged, or NULL. */
const struct vm_event *unfinished_operation(const struct crash_facts *facts);

/* For any crash: what the VM's logs and records add. It comes after the other evidence. */
void add_vm_evidence(struct crash_report *report);

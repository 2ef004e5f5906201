#include "analysis/crash/crash_facts.h"

#include <signal.h>

#include "analysis/threads/code_origin.h"

/* How far below sp code may touch the stack: Java code tests its shadow zone in advance. */
#define LONGEST_REACH (256 * KIB)
/* How far from sp a frame that has jumped over the guard pages is first touched. */
#define NEAR_SP (64 * KIB)
#define LARGEST_FRAME (1024 * MIB)
#define MOST_REPORTING_FRAMES 64

bool is_stack_overflow(const struct signal_info *signal, struct range stack, uint64_t sp) {
    uint64_t address = signal->address;
    if (signal->number != SIGSEGV || !signal_has_address(signal) || !range_size(stack) || !sp)
        return false;
    /* All that can fault within a stack, or just below it, is its guard pages. */
    if (address + NEAR_SP >= stack.begin && address < stack.end)
        return address + LONGEST_REACH >= sp && sp + LARGEST_FRAME >= stack.begin;
    return sp < stack.begin && stack.begin - sp < LARGEST_FRAME && address + NEAR_SP >= sp &&
           address < sp + NEAR_SP;
}

static bool sends_signals(const char *function) {
    static const char *const PARTS[] = {"abort", "raise", "gsignal", "kill", "syscall"};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        if (strstr(function, PARTS[i]))
            return true;
    return false;
}

/*
 * kill lets the kernel choose the thread. Any other signal that was aimed at this one may have been
 * raised again by its own handler, which has then returned.
 */
bool struck_a_bystander(const struct crash_facts *facts) {
    const struct signal_info *signal = &facts->signal;
    if (!signal_was_sent(signal) || !signal->has_sender || signal->sender_pid != facts->pid ||
        (signal->code == SI_TKILL && signal->number != SIGABRT))
        return false;
    bool is_elsewhere = signal->code != SI_TKILL || facts->was_waiting;
    for (size_t i = 0; i < facts->frame_count; i++) {
        const struct site *site = facts->frames[i].site;
        if (!is_system_library(site->module))
            return is_elsewhere || (!i && site->kind <= FRAME_STUB);
        if (site->name && sends_signals(site->name))
            return false;
        is_elsewhere |= site->name != NULL;
    }
    return is_elsewhere;
}

/* The first process of a PID namespace ignores its own SIGABRT, so abort goes on to a trap. */
bool is_abort(const struct crash_facts *facts) {
    const struct signal_info *signal = &facts->signal;
    if (signal->number == SIGABRT)
        return signal->has_sender && signal->sender_pid == facts->pid && !struck_a_bystander(facts);
    const struct site *site = facts->frame_count ? facts->frames[0].site : NULL;
    return signal_is_fault(signal) && !signal_has_address(signal) && site && site->name &&
           (strcmp(site->name, "abort") == 0 || ends_with(site->name, "_GI_abort"));
}

bool accessed_address(const struct crash_facts *facts, uint64_t *address) {
    bool is_given = signal_has_address(&facts->signal);
    *address = is_given ? facts->signal.address : facts->instruction.pointer;
    return is_given || facts->instruction.has_pointer;
}

static bool is_reporting(const char *function) {
    static const char *const PREFIXES[] = {"VMError::report_and_die",
                                           "report_vm_",
                                           "report_fatal",
                                           "report_should_not_",
                                           "report_java_out_of_memory",
                                           "report_unimplemented",
                                           "report_untested",
                                           "vm_exit_out_of_memory",
                                           "os::abort",
                                           "os::die",
                                           "vm_abort"};
    for (size_t i = 0; function && i < COUNT_OF(PREFIXES); i++)
        if (starts_with(function, PREFIXES[i]))
            return true;
    return false;
}

void skip_reporting_frames(struct crash_facts *facts) {
    size_t skipped = 0;
    for (size_t i = 0; i < MIN(facts->frame_count, MOST_REPORTING_FRAMES); i++)
        skipped = is_reporting(facts->frames[i].site->name) ? i + 1 : skipped;
    facts->frames += skipped;
    facts->frame_count -= skipped;
}

#include "session/crash.h"

/* The signals whose default action is to dump core, which have the same numbers on all targets. */
static const char *fatal_signal_name(int number) {
    static const char *const NAMES[] = {
        [SIGQUIT] = "SIGQUIT", [SIGILL] = "SIGILL", [SIGTRAP] = "SIGTRAP", [SIGABRT] = "SIGABRT",
        [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE", [SIGSEGV] = "SIGSEGV", [SIGXCPU] = "SIGXCPU",
        [SIGXFSZ] = "SIGXFSZ", [SIGSYS] = "SIGSYS",
    };
    return number > 0 && (size_t)number < COUNT_OF(NAMES) ? NAMES[number] : NULL;
}

bool target_crashed(const struct target *target) {
    return fatal_signal_name(target->last_signal.number) != NULL;
}

/* HotSpot handles a fault and then aborts, so the cause is in the oldest such signal frame. */
struct crash describe_crash(struct memory *memory, const struct thread_stack *thread) {
    const struct target *target = memory->target;
    struct crash crash = {
        .signal = fatal_signal_name(target->last_signal.number),
        .has_address = target->last_signal.has_address,
        .address = target->last_signal.address,
        .pc = thread->frame_count ? thread->frames[0].pc : 0,
        .thread = thread,
    };
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct frame *frame = &thread->frames[i];
        int32_t info[8];
        struct registers interrupted = {.pc = frame->pc};
        register_set(&interrupted, target->arch->sp, frame->sp);
        if (frame->site->kind != FRAME_SIGNAL ||
            !memory_read(memory, frame->sp + target->arch->siginfo_offset, info, sizeof info) ||
            !fatal_signal_name(info[0]) ||
            !target->arch->leave_signal_frame(memory_reader(memory), memory_reader(memory),
                                              &interrupted))
            continue;
        crash.signal = fatal_signal_name(info[0]);
        crash.has_address = fault_address_in(cursor_over(info, sizeof info), &crash.address);
        crash.pc = interrupted.pc;
    }
    return crash;
}

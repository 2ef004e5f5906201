#include "session/crash.h"

/* The VM's handler is signalHandler and JVM_handle_linux_signal, with what they have inlined. */
#define HANDLER_DEPTH 4

bool target_crashed(const struct target *target) {
    return fatal_signal_name(target->last_signal.info.number) != NULL;
}

/* While it reports an error, the VM has another handler for faults, and goes on with the report. */
static bool is_secondary(const struct view *view, const struct thread_stack *thread,
                         size_t signal_frame) {
    const struct module *libjvm = view->jvm->libjvm;
    if (!libjvm || !signal_frame ||
        !range_contains(libjvm->range, thread->frames[signal_frame - 1].pc))
        return false;
    for (size_t i = 1, physical = 0; i <= signal_frame && physical < HANDLER_DEPTH; i++) {
        const struct site *site = thread->frames[signal_frame - i].site;
        if (starts_with(site->name ?: "", "JVM_handle_linux_signal"))
            return false;
        physical += !site->inlined;
    }
    return true;
}

bool interrupted_registers(struct view *view, const struct frame *frame,
                           struct registers *registers) {
    struct reader memory = memory_reader(&view->memory);
    *registers = (struct registers){.pc = frame->pc};
    register_set(registers, view->arch->sp, frame->sp);
    return frame->site->kind == FRAME_SIGNAL &&
           view->arch->leave_signal_frame(memory, memory, registers);
}

static void read_signal_frame(struct view *view, size_t index, struct crash *crash) {
    const struct frame *frame = &crash->thread->frames[index];
    uint8_t info[SIGNAL_INFO_SIZE];
    struct registers interrupted;
    if (!memory_read(&view->memory, frame->sp + view->arch->siginfo_offset, info, sizeof info))
        return;
    struct signal_info signal = signal_info_read(cursor_over(info, sizeof info));
    if (!fatal_signal_name(signal.number) || !interrupted_registers(view, frame, &interrupted))
        return;
    crash->signal = signal;
    crash->registers = interrupted;
    crash->frame = index + 1;
}

/* HotSpot handles a fault and then aborts, so the cause is in the oldest such signal frame. */
struct crash describe_crash(struct view *view, const struct captured_thread *captured,
                            const struct thread_stack *thread) {
    const struct target *target = view->memory.target;
    struct crash crash = {.registers = captured->os.registers, .thread = thread};
    if (target_crashed(target) && captured->os.id == target->last_signal.thread_id)
        crash.signal = target->last_signal.info;
    for (size_t i = 0; i < thread->frame_count; i++)
        if (thread->frames[i].site->kind == FRAME_SIGNAL && !is_secondary(view, thread, i))
            read_signal_frame(view, i, &crash);
    int own_pid = target->operations->own_thread_id(view->memory.target, target->pid);
    crash.is_from_outside = crash.signal.has_sender && crash.signal.sender_pid != own_pid;
    return crash;
}

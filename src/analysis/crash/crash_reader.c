#include "analysis/crash/crash_reader.h"

#include "analysis/threads/code_origin.h"
#include "hotspot/layout/known_names.h"

/* The most that the kernel needs on a stack to call a handler, with the largest vector registers.
 */
#define LARGEST_SIGNAL_FRAME (20 * KIB)
#define LARGEST_GUARD MIB

void note_unread(struct crash_reader *reader, const char *format, ...) {
    struct arena *arena = reader->view->arena;
    va_list arguments;
    va_start(arguments, format);
    (void)ARENA_APPEND(arena, &reader->facts.unread, arena_vprintf(arena, format, arguments));
    va_end(arguments);
}

struct faulting_instruction instruction_at(struct crash_reader *reader,
                                           const struct registers *registers) {
    struct view *view = reader->view;
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
    struct span code = target_read_span(view->memory.target, registers->pc, bytes, sizeof bytes);
    struct faulting_instruction instruction =
        decode_faulting_instruction(view->arch, bytes, code.done, registers, view->arena);
    if (instruction.is_return)
        instruction.has_pointer =
            memory_read(&view->memory, instruction.pointer, &instruction.pointer, WORD);
    return instruction;
}

static void read_instruction(struct crash_reader *reader) {
    struct crash_facts *facts = &reader->facts;
    struct faulting_instruction *instruction = &facts->instruction;
    /* What lies at the end of a wild jump was never run. */
    if (facts->signal.number == SIGSEGV && signal_has_address(&facts->signal) &&
        facts->signal.address == facts->pc)
        return;
    *instruction = instruction_at(reader, &reader->crash.registers);
    for (size_t i = 0; i < instruction->register_count; i++)
        instruction->registers[i].meaning =
            describe_address(reader, instruction->registers[i].value);
}

/* Of a thread that is not in the VM's list: the mapping of its oldest frame, and the guard below.
 */
static struct range native_stack(const struct crash_reader *reader) {
    const struct thread_stack *thread = reader->crash.thread;
    const struct target *target = reader->view->memory.target;
    const struct mapping *mapping =
        thread->frame_count ? target_mapping_at(target, thread->frames[thread->frame_count - 1].sp)
                            : NULL;
    return mapping && mapping->writable ? mapping->range : (struct range){0};
}

/* With no room for its handler's frame, the kernel replaces the fault by one that has no address.
 */
static bool left_no_room(const struct crash_reader *reader, struct range stack, uint64_t sp) {
    const struct crash_facts *facts = &reader->facts;
    if (facts->signal.number != SIGSEGV || facts->signal.code != SI_KERNEL || reader->crash.frame ||
        !is_possible_address(facts->instruction.pointer) || !range_size(stack))
        return false;
    /* Nor can it have written to the stack's own guard pages, or to those of a frame beyond them.
     */
    for (uint64_t depth = 0; depth <= LARGEST_SIGNAL_FRAME && sp < stack.end; depth += 4 * KIB) {
        const struct mapping *mapping = target_mapping_at(reader->view->memory.target, sp - depth);
        if (!mapping || !mapping->writable)
            return true;
    }
    return sp < stack.begin + LARGEST_SIGNAL_FRAME;
}

const char *stack_size_option(const struct thread_stack *thread) {
    const struct site *root = NULL;
    for (size_t i = thread->frame_count; i-- > 0 && !root;)
        if (!is_system_library(thread->frames[i].site->module))
            root = thread->frames[i].site;
    if (root && root->module && !is_jdk_library(root->module))
        return NULL;
    if (strstr(thread->name ?: "", " CompilerThread"))
        return "-XX:CompilerThreadStackSize";
    return thread->java ? "-Xss" : "-XX:VMThreadStackSize";
}

static void read_overflow(struct crash_reader *reader) {
    const struct thread_stack *thread = reader->crash.thread;
    struct range stack = thread->java ? thread->java->stack : native_stack(reader);
    uint64_t sp = register_get(&reader->crash.registers, reader->view->arch->sp);
    reader->facts.overflow = (struct stack_overflow){
        is_stack_overflow(&reader->facts.signal, stack, sp) || left_no_room(reader, stack, sp),
        range_size(stack), stack_size_option(thread)};
}

/* The VM ends with abort too, but only after its own report. */
static bool has_vm_given_up(struct crash_reader *reader) {
    struct crash_facts rest = reader->facts;
    const struct module *libjvm = reader->view->jvm->libjvm;
    size_t caller = 0;
    while (caller < rest.frame_count && is_system_library(rest.frames[caller].site->module))
        caller++;
    if (!rest.signal.number || (reader->facts.handler_state && !reader->crash.frame))
        return true;
    return is_abort(&rest) && !rest.last_words.message && !rest.last_words.exception_type &&
           caller < rest.frame_count && libjvm &&
           range_contains(libjvm->range, rest.frames[caller].pc);
}

void read_crash_facts(struct crash_reader *reader) {
    struct target *target = reader->view->memory.target;
    struct crash_facts *facts = &reader->facts;
    const struct crash *crash = &reader->crash;
    infer_handled_fault(reader);
    facts->pid = target->operations->own_thread_id(target, target->pid);
    /* Most virtual threads have no name. */
    facts->thread = *acting_name(crash->thread) ? acting_name(crash->thread) : crash->thread->name;
    facts->frames = crash->thread->frames + crash->frame;
    facts->frame_count = crash->thread->frame_count - crash->frame;
    facts->signal = crash->signal;
    facts->pc = crash->registers.pc;
    if (is_abort(facts))
        read_last_words(reader);
    if (has_vm_given_up(reader)) {
        facts->signal = (struct signal_info){0};
        for (; facts->frame_count && is_system_library(facts->frames->site->module);
             facts->frames++)
            facts->frame_count--;
        skip_reporting_frames(facts);
    }
    if (signal_has_address(&facts->signal))
        facts->fault_place = describe_address(reader, facts->signal.address);
    if (signal_is_fault(&facts->signal) && !is_abort(facts)) {
        read_instruction(reader);
        read_overflow(reader);
        read_changed_file(reader);
        read_signal_loss(reader);
    }
    if (facts->overflow.has_happened && facts->signal_loss.kind == SIGNAL_RESET &&
        !signal_has_address(&facts->signal)) {
        facts->signal_loss = (struct signal_loss){0};
        note_unread(reader,
                    "there is no hs_err file, as the stack had no room for the JVM's handler");
    }
    if (!crash->thread->complete)
        note_unread(reader, "the thread's stack is incomplete: %s", why_incomplete(crash->thread));
    read_vm_facts(reader);
}

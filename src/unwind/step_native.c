/* Native frames: by unwind rules, and where there are none by a guess that can be checked. */
#include <inttypes.h>

#include "native/libunwind_step.h"
#include "unwind/callers.h"
#include "unwind/lost_registers.h"

static enum step_result step_by_libunwind(struct walk *walk, const struct step *step,
                                          struct registers *caller) {
    struct modules *modules = walk->view->jvm->modules;
    struct libunwind *unwinder = modules->cache.libunwind =
        modules->cache.libunwind ?: libunwind_create(modules);
    return unwinder ? libunwind_step(unwinder, step, caller) : STEP_NO_RULE;
}

static enum step_result step_by_libdw(struct walk *walk, const struct step *step,
                                      struct registers *caller) {
    return cfi_step(walk->view->jvm->modules, step, caller);
}

static bool interrupted_registers(struct walk *walk, struct registers *interrupted) {
    *interrupted = walk->registers;
    return walk->arch->leave_signal_frame(memory_reader(&walk->view->memory), walk->stack,
                                          interrupted);
}

static enum step_result unwind(struct walk *walk, struct registers *caller) {
    /* Stopped in the trampoline itself, on the way back from a handler. */
    if (walk->callee == CALLEE_NONE && interrupted_registers(walk, caller))
        return STEP_INTERRUPTED;
    struct step step = {walk->arch, &walk->registers, walk->callee != CALLEE_NONE, walk->stack,
                        walk->thread->os.vector_granules};
    bool libunwind_first = walk->walker->prefer_libunwind;
    enum step_result result =
        (libunwind_first ? step_by_libunwind : step_by_libdw)(walk, &step, caller);
    if (result == STEP_NO_RULE)
        result = (libunwind_first ? step_by_libdw : step_by_libunwind)(walk, &step, caller);
    if (result == STEP_NO_RULE && walk->callee == CALLEE_NONE && walk->arch->leave_linker_stub) {
        *caller = walk->registers;
        result = walk->arch->leave_linker_stub(memory_reader(&walk->view->memory), caller)
                     ? STEP_CALLER
                     : result;
    }
    if (result == STEP_CALLER)
        caller->pc = without_signature(walk->view->memory.target, caller->pc);
    return result;
}

struct guess {
    struct walk *walk;
    const struct registers *expected; /* by the frame record, with the least sp; may be NULL */
};

static bool accept_return(void *context, enum lookahead_exit exit, struct registers *caller) {
    (void)exit;
    const struct guess *guess = context;
    const struct arch *arch = guess->walk->arch;
    const struct registers *record = guess->expected;
    return is_return_address(guess->walk, caller->pc) &&
           (!record || (caller->pc == record->pc &&
                        register_get(caller, arch->fp) == register_get(record, arch->fp) &&
                        register_get(caller, arch->sp) >= register_get(record, arch->sp)));
}

/* For code whose way to its return is computed, as in libjvm's copy_linux_aarch64.S. */
static bool leave_frameless_leaf(struct walk *walk, const struct lookahead *query,
                                 struct registers *caller) {
    uint64_t entry = 0;
    return caller_at_entry(walk, caller) &&
           walk->arch->follows_call(query->code, caller->pc, &entry) &&
           range_contains(query->bounds, entry) &&
           lookahead_is_frameless(query, (struct range){entry, walk->registers.pc});
}

/*
 * The frame pointer may be a caller's, which would skip frames, and instructions after a call that
 * never returns belong to another function. So either guess alone is not enough, unless the code
 * returns without a call.
 */
static bool guess_caller(struct walk *walk, struct registers *caller) {
    const struct mapping *mapping =
        target_mapping_at(walk->view->memory.target, walk->registers.pc);
    if (!mapping || !mapping->executable) {
        /* A call through a wild pointer has left its return address and done nothing else. */
        return walk->callee == CALLEE_NONE && caller_at_entry(walk, caller) &&
               is_return_address(walk, caller->pc);
    }
    struct registers by_frame_pointer =
        caller_from_record(walk, walk_fp(walk), walk_fp(walk) + 2 * WORD);
    struct guess guess = {walk, &by_frame_pointer};
    struct lookahead query = lookahead_in(walk, mapping->range, &guess);
    query.accept = accept_return;
    if (by_frame_pointer.pc && find_caller(walk, query, EXIT_RETURN, caller))
        return true;
    guess.expected = NULL;
    query.stop_at_calls = true;
    return walk->callee == CALLEE_NONE && (find_caller(walk, query, EXIT_RETURN, caller) ||
                                           leave_frameless_leaf(walk, &query, caller));
}

static bool leave_signal_frame(struct walk *walk) {
    struct registers interrupted;
    if (!interrupted_registers(walk, &interrupted))
        return walk_stop(walk, STOP_UNREADABLE, "the signal frame at 0x%" PRIx64 " cannot be read",
                         walk_sp(walk));
    return walk_move(walk, &interrupted, CALLEE_NONE, false);
}

/* Older C libraries give _start no unwind information. It is short, and ends at its one call. */
static bool is_program_start(const struct walk *walk) {
    const uint64_t longest = 64;
    const struct module *module = modules_at(walk->view->jvm->modules, walk->registers.pc);
    return module && module->head.header.e_entry &&
           walk->thread->os.id == walk->view->memory.target->pid && !walk->anchor.sp &&
           walk->registers.pc - (module->bias + module->head.header.e_entry) < longest;
}

/* glibc's clone.S has no unwind rule just after the system call, which gives the child 0. */
static bool is_returning_from_clone(struct walk *walk) {
    const uint64_t longest = 16;
    if (walk->callee != CALLEE_NONE ||
        !register_known(&walk->registers, walk->arch->result_register) ||
        register_get(&walk->registers, walk->arch->result_register))
        return false;
    struct registers later = walk->registers, caller;
    struct step step = {.arch = walk->arch, .registers = &later, .memory = walk->stack};
    enum step_result result = STEP_NO_RULE;
    while (result == STEP_NO_RULE && ++later.pc <= walk->registers.pc + longest)
        result = step_by_libdw(walk, &step, &caller);
    return result == STEP_OUTERMOST;
}

static bool stop_without_rule(struct walk *walk, const struct site *site) {
    /* At the top, this is often a passing position, such as a thread's first instructions. */
    walk->worth_retrying |= walk->callee == CALLEE_NONE && !walk->thread->java;
    return walk_stop(walk, STOP_NO_UNWIND_INFO, "no unwind information for 0x%" PRIx64 "%s%s",
                     walk->registers.pc, site->module ? " in " : "", site->module ?: "");
}

bool step_native(struct walk *walk) {
    uint64_t pc = walk->registers.pc;
    bool at_return_address = walk->callee != CALLEE_NONE;
    if (at_return_address && !pc)
        return walk_stop(walk, STOP_BAD_FRAME,
                         "the return address is 0: the stack was overwritten, or dumped as zeros");
    if (at_return_address && !target_has_code_at(walk->view->memory.target, pc - 1))
        return walk_stop(walk, STOP_BAD_FRAME, "the return address 0x%" PRIx64 " is not in code",
                         pc);
    const struct place *place = sites_native(walk->view, pc, at_return_address);
    if (!walk_add(walk, place, (struct frame){.pc = pc}))
        return false;
    if (place->sites->kind == FRAME_SIGNAL)
        return leave_signal_frame(walk);

    struct registers caller = {0};
    enum step_result result = unwind(walk, &caller);
    if (result == STEP_UNREADABLE && recover_lost_register(walk))
        result = unwind(walk, &caller);
    if (result == STEP_OUTERMOST ||
        (result == STEP_NO_RULE && (is_program_start(walk) || is_returning_from_clone(walk))))
        return walk_stop(walk, STOP_ROOT, "root");
    if (result == STEP_UNREADABLE)
        return walk_stop(
            walk, STOP_UNREADABLE,
            "the stack or a register that the frame at 0x%" PRIx64 " needs cannot be read", pc);
    bool guessed = result == STEP_NO_RULE;
    if (guessed && !guess_caller(walk, &caller))
        return stop_without_rule(walk, place->sites);
    if (result != STEP_INTERRUPTED && walk_sp(walk) <= walk->anchor.sp &&
        register_get(&caller, walk->arch->sp) > walk->anchor.sp)
        return walk_stop(walk, STOP_BAD_FRAME,
                         "the unwind information for 0x%" PRIx64 " leads past a Java frame", pc);
    return walk_move(walk, &caller, result == STEP_INTERRUPTED ? CALLEE_NONE : CALLEE_LEAF,
                     guessed);
}

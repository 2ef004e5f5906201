#include "unwind/lost_registers.h"

#include "hotspot/code/nmethods.h"
#include "native/function_bounds.h"
#include "unwind/callers.h"

#define MAX_PROLOGUE_STEPS 20000
#define UNKNOWN_DISTANCE UINT64_MAX
/* Stack arguments and saved registers may lie below a frame's return address. */
#define MAX_RECORD_WORDS 16
#define LONGEST_CALLER (64 * KIB)

static struct range function_at(struct walk *walk, uint64_t address) {
    const struct module *module = modules_at(walk->view->jvm->modules, address);
    return module ? module_function_bounds(module, &walk->view->memory, address)
                  : (struct range){0};
}

static struct range current_function(struct walk *walk) {
    return function_at(walk, walk->registers.pc - (walk->callee != CALLEE_NONE));
}

struct distance {
    const struct arch *arch;
    uint64_t bytes;
    bool is_found;
};

/* Every path must agree: one through alloca or a loop that probes the stack does not. */
static bool note_distance(void *context, enum lookahead_exit exit, struct registers *arrived) {
    (void)exit;
    struct distance *distance = context;
    const struct arch *arch = distance->arch;
    uint64_t bytes = register_known(arrived, arch->fp)
                         ? register_get(arrived, arch->fp) - register_get(arrived, arch->sp)
                         : UNKNOWN_DISTANCE;
    distance->bytes = distance->is_found && bytes != distance->bytes ? UNKNOWN_DISTANCE : bytes;
    distance->is_found = true;
    return distance->bytes == UNKNOWN_DISTANCE;
}

/* From sp to fp. The function is followed from two sps, in case it aligns its stack. */
static uint64_t frame_pointer_distance(struct walk *walk) {
    struct range function = current_function(walk);
    struct distance distance = {walk->arch, UNKNOWN_DISTANCE, false};
    struct span no_stack = {0};
    struct lookahead query = lookahead_in(walk, function, &distance);
    query.stack = span_reader(&no_stack);
    query.max_steps = MAX_PROLOGUE_STEPS;
    query.goal = walk->registers.pc;
    query.exits = EXIT_GOAL;
    query.accept = note_distance;
    for (uint64_t sp = 1024 * MIB; function.begin && sp <= 1024 * MIB + 16; sp += 16) {
        struct registers entry = {.pc = function.begin}, ignored;
        register_set(&entry, walk->arch->sp, sp);
        if (lookahead_find_caller(&query, &entry, &ignored))
            break;
    }
    return distance.bytes;
}

static bool recover_frame_pointer(struct walk *walk) {
    struct address_map *known = &walk->view->jvm->modules->cache.frame_pointer_distances;
    const uint64_t *distance = address_map_get(known, walk->registers.pc);
    if (!distance) {
        distance = arena_copy(&known->arena, &(uint64_t){frame_pointer_distance(walk)}, WORD);
        if (!distance || !address_map_put(known, walk->registers.pc, distance))
            return false;
    }
    uint64_t fp = walk_sp(walk) + *distance;
    if (*distance == UNKNOWN_DISTANCE || !is_return_address(walk, walk_return_slot(walk, fp, 1)))
        return false;
    register_set(&walk->registers, walk->arch->fp, fp);
    return true;
}

static bool step_from(struct walk *walk, const struct registers *frame, bool at_return_address,
                      struct registers *caller) {
    struct step step = {walk->arch, frame, at_return_address, walk->stack, 0};
    if (cfi_step(walk->view->jvm->modules, &step, caller) != STEP_CALLER)
        return false;
    caller->pc = without_signature(walk->view->memory.target, caller->pc);
    return true;
}

/* The C function of the native method that returns there (Method::native_function_addr). */
static uint64_t jni_function(struct walk *walk, uint64_t return_pc) {
    struct view *view = walk->view;
    struct blob *blob = blob_at(view, return_pc);
    const struct java_method *method = NULL;
    int bci;
    if (range_contains(view->jvm->interpreter, return_pc))
        method = walk->anchor.sp ? interpreted_frame_method(walk, walk->anchor.fp, &bci) : NULL;
    else if (blob && blob->info.nmethod)
        method = nmethod_method(view, blob);
    return method && method->is_native && view->layout->size.method
               ? memory_pointer(&view->memory, method->address + view->layout->size.method)
               : 0;
}

/* 0 unless a direct call returns there. */
static uint64_t direct_callee(struct walk *walk, uint64_t return_pc) {
    struct reader code = memory_reader(&walk->view->memory);
    uint64_t entry = 0;
    return walk->arch->follows_call(code, return_pc, &entry) && entry
               ? walk->arch->beyond_linker_stub(code, entry)
               : 0;
}

/* Empty for other calls through a pointer, which leave no trace of their target. */
static struct range function_called_before(struct walk *walk, uint64_t return_pc) {
    if (!is_return_address(walk, return_pc))
        return (struct range){0};
    return function_at(walk, code_cache_contains(walk->view, return_pc)
                                 ? jni_function(walk, return_pc)
                                 : direct_callee(walk, return_pc));
}

/*
 * The caller's own return address is on the stack, and the call before that names the caller.
 * The link register then follows the caller's one call of this function.
 */
static uint64_t link_register_below(struct walk *walk, struct registers caller, uint64_t outer_pc) {
    const struct arch *arch = walk->arch;
    uint64_t leaf = current_function(walk).begin, found = 0;
    struct range function = function_called_before(walk, outer_pc);
    if (!leaf || !function.begin || range_size(function) > LONGEST_CALLER)
        return 0;
    for (caller.pc = function.begin + arch->instruction_size; caller.pc <= function.end;
         caller.pc += arch->instruction_size) {
        struct registers outer;
        if (direct_callee(walk, caller.pc) != leaf || !step_from(walk, &caller, true, &outer) ||
            outer.pc != outer_pc)
            continue;
        if (found)
            return 0;
        found = caller.pc;
    }
    return found;
}

static bool recover_link_register(struct walk *walk) {
    const struct arch *arch = walk->arch;
    struct registers leaf = walk->registers, caller;
    register_set(&leaf, arch->return_column, leaf.pc);
    if (!step_from(walk, &leaf, false, &caller))
        return false;
    uint64_t found = 0;
    for (int word = 0; !found && word < MAX_RECORD_WORDS; word++)
        found = link_register_below(walk, caller,
                                    walk_return_slot(walk, register_get(&caller, arch->sp), word));
    if (found)
        register_set(&walk->registers, arch->return_column, found);
    return found;
}

bool recover_lost_register(struct walk *walk) {
    const struct arch *arch = walk->arch;
    bool lacks_link = walk->callee == CALLEE_NONE && arch->return_column < arch->register_count &&
                      !register_known(&walk->registers, arch->return_column);
    return (lacks_link && recover_link_register(walk)) ||
           (!register_known(&walk->registers, arch->fp) && recover_frame_pointer(walk));
}

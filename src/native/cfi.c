#include "native/cfi.h"

#include "native/saved_modules.h"

struct register_rule {
    unsigned number;
    struct expression expression;
};

struct rule {
    bool found, is_signal_frame, is_outermost;
    struct expression cfa;
    struct expression return_address; /* empty if it is still in its register */
    unsigned saved_count;
    struct register_rule saved[];
};

static Dwarf_Frame *find_frame(Dwarf_CFI *cfi, uint64_t address) {
    Dwarf_Frame *frame;
    return cfi && dwarf_cfi_addrframe(cfi, address, &frame) == 0 ? frame : NULL;
}

static Dwarf_Frame *find_debug_frame(struct elf_image *image, uint64_t address) {
    return elf_image_section(image, ".debug_frame").left
               ? find_frame(dwarf_getcfi(elf_image_dwarf(image)), address)
               : NULL;
}

static Dwarf_Frame *find_in_module(struct module *module, uint64_t address) {
    address -= module->bias;
    if (!module->eh_frame && module_image(module)->elf)
        module->eh_frame = dwarf_getcfi_elf(module_image(module)->elf);
    return find_frame(module->eh_frame, address)
               ?: find_debug_frame(module_image(module), address)
                  ?: find_debug_frame(module_debug_image(module), address);
}

static struct expression keep(struct arena *arena, const Dwarf_Op *operations, size_t count) {
    const Dwarf_Op *copy = count ? arena_copy(arena, operations, count * sizeof *copy) : NULL;
    return (struct expression){copy, copy ? count : 0};
}

static bool compile(struct arena *arena, const struct arch *arch, Dwarf_Frame *frame,
                    struct rule *rule) {
    Dwarf_Op space[3], *operations;
    size_t count;
    int return_column = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);
    if (return_column < 0 || dwarf_frame_cfa(frame, &operations, &count) != 0)
        return false;
    rule->cfa = keep(arena, operations, count);
    if (dwarf_frame_register(frame, return_column, space, &operations, &count) != 0)
        return false;
    rule->is_outermost = !count && operations;
    rule->return_address = keep(arena, operations, count);
    for (unsigned number = 0; number < arch->register_count; number++)
        if (((number != arch->sp && number != arch->return_column) || rule->is_signal_frame) &&
            dwarf_frame_register(frame, (int)number, space, &operations, &count) == 0 && count)
            rule->saved[rule->saved_count++] =
                (struct register_rule){number, keep(arena, operations, count)};
    return true;
}

static bool restore(struct arena *arena, const struct arch *arch, const SavedRule *saved,
                    struct rule *rule) {
    rule->is_signal_frame = saved->is_signal_frame;
    rule->is_outermost = saved->is_outermost;
    rule->cfa = expression_of_saved(arena, saved->cfa);
    rule->return_address = expression_of_saved(arena, saved->return_address);
    for (size_t i = 0; i < MIN(saved->n_registers, arch->register_count); i++)
        if (saved->registers[i]->register_number < arch->register_count)
            rule->saved[rule->saved_count++] =
                (struct register_rule){saved->registers[i]->register_number,
                                       expression_of_saved(arena, saved->registers[i])};
    return true;
}

static void save(struct module *module, uint64_t address, const struct rule *rule) {
    SavedRule *saved = rule->found ? save_rule(module, address) : NULL;
    if (!saved)
        return;
    saved->is_signal_frame = rule->is_signal_frame;
    saved->is_outermost = rule->is_outermost;
    saved->cfa = save_expression(module, rule->cfa);
    saved->return_address = save_expression(module, rule->return_address);
    for (unsigned i = 0; i < rule->saved_count; i++) {
        SavedExpression *expression = save_expression(module, rule->saved[i].expression);
        if (expression &&
            SAVED_APPEND(module->owner->target->snapshot, saved, registers, expression))
            expression->register_number = rule->saved[i].number;
    }
}

static const struct rule *find_rule(struct modules *modules, uint64_t address) {
    static const struct rule NONE = {0};
    const struct rule *known = address_map_get(&modules->cache.unwind_rules, address);
    if (known)
        return known;
    const struct arch *arch = modules->target->arch;
    struct module *module = modules_at(modules, address);
    const SavedRule *saved = module ? saved_rule(module, address) : NULL;
    AUTO_FREE Dwarf_Frame *frame = module && !saved ? find_in_module(module, address) : NULL;
    struct rule *rule = frame || saved
                            ? arena_alloc(&modules->cache.arena,
                                          sizeof *rule + arch->register_count * sizeof *rule->saved)
                            : NULL;
    if (rule) {
        rule->found = saved ? restore(&modules->cache.arena, arch, saved, rule)
                            : compile(&modules->cache.arena, arch, frame, rule);
        save(module, address, rule);
    }
    known = rule ? rule : &NONE;
    address_map_put(&modules->cache.unwind_rules, address, known);
    return known;
}

static bool recover(struct expression expression, const struct step *step, uint64_t cfa,
                    uint64_t *value) {
    bool is_value;
    return expression_evaluate(expression, step, cfa, value, &is_value) &&
           (is_value || reader_word(step->memory, *value, value));
}

/* In an epilogue a rule still names the slot, which a copy that begins at sp does not have. */
static bool was_popped(struct expression expression, const struct step *step, uint64_t cfa) {
    uint64_t slot, sp = register_get(step->registers, step->arch->sp);
    bool is_value;
    return !step->at_return_address &&
           expression_evaluate(expression, step, cfa, &slot, &is_value) && !is_value && slot < sp &&
           sp - slot <= step->arch->red_zone;
}

enum step_result cfi_step(struct modules *modules, const struct step *step,
                          struct registers *caller) {
    const struct arch *arch = step->arch;
    const struct rule *rule = find_rule(modules, step->registers->pc - step->at_return_address);
    if (!rule->found)
        return STEP_NO_RULE;
    if (rule->is_outermost)
        return STEP_OUTERMOST;

    uint64_t cfa, value;
    bool is_value;
    if (!expression_evaluate(rule->cfa, step, 0, &cfa, &is_value))
        return STEP_UNREADABLE;
    *caller = *step->registers;
    caller->known &= arch->callee_saved;
    register_set(caller, arch->sp, cfa);
    for (unsigned i = 0; i < rule->saved_count; i++) {
        if (recover(rule->saved[i].expression, step, cfa, &value))
            register_set(caller, rule->saved[i].number, value);
        else if (!was_popped(rule->saved[i].expression, step, cfa))
            register_forget(caller, rule->saved[i].number);
    }
    if (rule->return_address.count) {
        if (!recover(rule->return_address, step, cfa, &caller->pc))
            return STEP_UNREADABLE;
    } else {
        if (!register_known(step->registers, arch->return_column))
            return STEP_UNREADABLE;
        caller->pc = register_get(step->registers, arch->return_column);
    }
    return rule->is_signal_frame ? STEP_INTERRUPTED : STEP_CALLER;
}

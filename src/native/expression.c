#include "native/expression.h"

#include <dwarf.h>

#define MAX_DEPTH 32

struct machine {
    const struct step *step;
    uint64_t stack[MAX_DEPTH];
    size_t depth;
    bool failed;
};

static void push(struct machine *machine, uint64_t value) {
    if (machine->depth < MAX_DEPTH)
        machine->stack[machine->depth++] = value;
    else
        machine->failed = true;
}

static uint64_t pop(struct machine *machine) {
    machine->failed |= !machine->depth;
    return machine->depth ? machine->stack[--machine->depth] : 0;
}

static void push_register(struct machine *machine, uint64_t number, uint64_t offset) {
    const struct registers *registers = machine->step->registers;
    unsigned index = (unsigned)MIN(number, MAX_REGISTERS);
    /* The rule for an x86_64 PLT entry depends on the pc. */
    if (number == machine->step->arch->return_column &&
        number >= machine->step->arch->register_count)
        push(machine, registers->pc + offset);
    else if (machine->step->vector_granules &&
             number == machine->step->arch->vector_granules_column)
        push(machine, machine->step->vector_granules + offset);
    else if (register_known(registers, index))
        push(machine, register_get(registers, index) + offset);
    else
        machine->failed = true;
}

static uint64_t combine(struct machine *machine, unsigned operation) {
    uint64_t right = pop(machine), left = pop(machine);
    switch (operation) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    case DW_OP_gt:
        return (int64_t)left > (int64_t)right;
    case DW_OP_le:
        return (int64_t)left <= (int64_t)right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    default:
        machine->failed = true;
        return 0;
    }
}

static void execute(struct machine *machine, const Dwarf_Op *op, uint64_t cfa, bool *is_value) {
    uint64_t value = 0;
    switch (op->atom) {
    case DW_OP_call_frame_cfa:
        push(machine, cfa);
        break;
    case DW_OP_lit0 ... DW_OP_lit31:
        push(machine, (uint64_t)(op->atom - DW_OP_lit0));
        break;
    case DW_OP_const1u ... DW_OP_consts:
        push(machine, op->number);
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        push_register(machine, (uint64_t)(op->atom - DW_OP_breg0), op->number);
        break;
    case DW_OP_bregx:
        push_register(machine, op->number, op->number2);
        break;
    case DW_OP_regx:
        push_register(machine, op->number, 0);
        *is_value = true;
        break;
    case DW_OP_stack_value:
        *is_value = true;
        break;
    case DW_OP_plus_uconst:
        push(machine, pop(machine) + op->number);
        break;
    case DW_OP_deref:
        machine->failed |= !reader_word(machine->step->memory, pop(machine), &value);
        push(machine, value);
        break;
    case DW_OP_dup:
        value = pop(machine);
        push(machine, value);
        push(machine, value);
        break;
    case DW_OP_drop:
        pop(machine);
        break;
    case DW_OP_nop:
        break;
    default:
        push(machine, combine(machine, op->atom));
    }
}

bool expression_evaluate(struct expression expression, const struct step *step, uint64_t cfa,
                         uint64_t *result, bool *is_value) {
    struct machine machine;
    machine.step = step;
    machine.depth = 0;
    machine.failed = false;
    *is_value = false;
    for (size_t i = 0; i < expression.count && !machine.failed; i++)
        execute(&machine, &expression.operations[i], cfa, is_value);
    *result = pop(&machine);
    return !machine.failed;
}

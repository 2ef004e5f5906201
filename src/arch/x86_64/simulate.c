/* Moves, constant arithmetic and the stack are followed. Any other result becomes unknown. */
#include "arch/x86_64/x86_64.h"

static const struct known_value UNKNOWN = {0};

static unsigned dwarf_number(unsigned encoded) {
    static const uint8_t LOW[] = {X86_RAX, X86_RCX, X86_RDX, X86_RBX,
                                  X86_RSP, X86_RBP, X86_RSI, X86_RDI};
    return encoded < COUNT_OF(LOW) ? LOW[encoded] : encoded;
}

static struct known_value get(const struct lookahead_machine *machine, unsigned encoded) {
    return encoded == X86_NO_REGISTER ? UNKNOWN : machine_get(machine, dwarf_number(encoded));
}

static void set(struct lookahead_machine *machine, unsigned encoded, struct known_value value) {
    if (encoded != X86_NO_REGISTER)
        machine_set(machine, dwarf_number(encoded), value);
}

static struct known_value operand_address(const struct lookahead_machine *machine,
                                          const struct x86_instruction *in) {
    return known_plus(get(machine, in->base), in->displacement);
}

static struct known_value get_operand(const struct lookahead_machine *machine,
                                      const struct x86_instruction *in) {
    return in->rm == X86_NO_REGISTER ? machine_load(machine, operand_address(machine, in))
                                     : get(machine, in->rm);
}

static void set_operand(struct lookahead_machine *machine, const struct x86_instruction *in,
                        struct known_value value) {
    unsigned base = dwarf_number(in->base);
    (base == X86_RSP || base == X86_RBP ? machine_store : machine_store_elsewhere)(
        machine, operand_address(machine, in), value);
    set(machine, in->rm, value);
}

static void push(struct lookahead_machine *machine, struct known_value value) {
    struct known_value sp = known_plus(machine_get(machine, X86_RSP), -8);
    machine_set(machine, X86_RSP, sp);
    machine_store(machine, sp, value);
}

static struct known_value pop(struct lookahead_machine *machine) {
    struct known_value sp = machine_get(machine, X86_RSP);
    machine_set(machine, X86_RSP, known_plus(sp, 8));
    return machine_load(machine, sp);
}

static void forget_implicit_results(struct lookahead_machine *machine) {
    machine->registers.known &=
        ~(1U << X86_RAX | 1U << X86_RCX | 1U << X86_RDX | 1U << X86_RSI | 1U << X86_RDI);
}

static struct known_value if_wide(const struct x86_instruction *in, struct known_value value) {
    return in->wide ? value : UNKNOWN;
}

enum { ALU_ADD = 0, ALU_AND = 4, ALU_SUB = 5, ALU_CMP = 7 };

static void arithmetic_with_constant(struct lookahead_machine *machine,
                                     const struct x86_instruction *in) {
    struct known_value value = if_wide(in, get_operand(machine, in));
    if (in->digit == ALU_ADD || in->digit == ALU_SUB)
        value = known_plus(value, in->digit == ALU_ADD ? in->immediate : -in->immediate);
    else if (in->digit == ALU_AND)
        value.bits &= (uint64_t)in->immediate;
    else if (in->digit != ALU_CMP)
        value = UNKNOWN;
    if (in->digit != ALU_CMP && (in->wide || in->rm != X86_NO_REGISTER))
        set_operand(machine, in, value);
}

/* Opcodes below 0x40: eight operations in six forms. */
static void arithmetic(struct lookahead_machine *machine, const struct x86_instruction *in) {
    unsigned form = in->opcode & 7;
    if (in->opcode >> 3 != ALU_CMP)
        set(machine, form < 2 ? in->rm : form < 4 ? in->reg : 0, UNKNOWN);
}

static void group_ff(struct lookahead_machine *machine, const struct x86_instruction *in) {
    if (in->digit < 2)
        set(machine, in->rm, UNKNOWN);
    else if (in->digit == 2)
        machine_flow(machine, FLOW_CALL, UNKNOWN);
    else if (in->digit == 4)
        machine_flow(machine, FLOW_INDIRECT_JUMP, get_operand(machine, in));
    else if (in->digit == 6)
        push(machine, get_operand(machine, in));
    else
        machine_flow(machine, FLOW_DEAD_END, UNKNOWN);
}

static void plain(struct lookahead_machine *machine, const struct x86_instruction *in) {
    struct known_value next = known(machine->registers.pc);
    struct known_value relative = known_plus(next, in->immediate);
    switch (in->opcode) {
    case 0x00 ... 0x3f:
        arithmetic(machine, in);
        break;
    case 0x50 ... 0x57:
        push(machine, get(machine, in->reg));
        break;
    case 0x58 ... 0x5f:
        set(machine, in->reg, pop(machine));
        break;
    case 0x68: /* push immediate */
    case 0x6a:
    case 0x9c: /* pushf */
        push(machine, UNKNOWN);
        break;
    case 0x9d: /* popf */
        pop(machine);
        break;
    case 0x8f:
        set_operand(machine, in, pop(machine));
        break;
    case 0xc9: /* leave */
        machine_set(machine, X86_RSP, machine_get(machine, X86_RBP));
        machine_set(machine, X86_RBP, pop(machine));
        break;
    case 0x80 ... 0x83:
        arithmetic_with_constant(machine, in);
        break;
    case 0x89:
        if (in->wide)
            set_operand(machine, in, get(machine, in->reg));
        else
            set(machine, in->rm, UNKNOWN);
        break;
    case 0x8b:
        set(machine, in->reg, if_wide(in, get_operand(machine, in)));
        break;
    case 0x8d: /* lea */
        set(machine, in->reg, if_wide(in, operand_address(machine, in)));
        break;
    case 0x86 ... 0x87: /* xchg */
        set(machine, in->rm, UNKNOWN);
        set(machine, in->reg, UNKNOWN);
        break;
    case 0x63: /* movsxd */
    case 0x69: /* imul */
    case 0x6b:
    case 0x8a:
    case 0xb0 ... 0xbf:
        set(machine, in->reg, UNKNOWN);
        break;
    case 0x88:
    case 0xc0 ... 0xc1: /* shifts */
    case 0xc6 ... 0xc7:
    case 0xd0 ... 0xd3:
    case 0xfe:
        set(machine, in->rm, UNKNOWN);
        break;
    case 0x91 ... 0x97: /* xchg with rax */
        set(machine, in->reg, UNKNOWN);
        forget_implicit_results(machine);
        break;
    case 0x98 ... 0x99: /* sign extensions */
    case 0xa0 ... 0xa7: /* string instructions */
    case 0xaa ... 0xaf:
        forget_implicit_results(machine);
        break;
    case 0xf6 ... 0xf7: /* test; not and neg; multiply and divide */
        if (in->digit >= 4)
            forget_implicit_results(machine);
        else if (in->digit >= 2)
            set(machine, in->rm, UNKNOWN);
        break;
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
        machine_flow(machine, FLOW_BRANCH, relative);
        break;
    case 0xe8: /* a call to the next instruction is a way to push the pc */
        if (in->immediate)
            machine_flow(machine, FLOW_CALL, relative);
        else
            push(machine, next);
        break;
    case 0xe9:
    case 0xeb:
        machine_flow(machine, FLOW_JUMP, relative);
        break;
    case 0xc3:
        machine_flow(machine, FLOW_RETURN, pop(machine));
        break;
    case 0xc2: /* ret with a count */
    case 0xcc: /* int3 */
    case 0xf4: /* hlt */
        machine_flow(machine, FLOW_DEAD_END, UNKNOWN);
        break;
    case 0xff:
        group_ff(machine, in);
        break;
    default:
        break;
    }
}

static void map_0f(struct lookahead_machine *machine, const struct x86_instruction *in) {
    switch (in->opcode) {
    case 0x80 ... 0x8f:
        machine_flow(machine, FLOW_BRANCH, known(machine->registers.pc + (uint64_t)in->immediate));
        break;
    case 0x0b: /* ud2 */
        machine_flow(machine, FLOW_DEAD_END, UNKNOWN);
        break;
    case 0x2c ... 0x2d: /* conversions to integer */
    case 0x40 ... 0x4f: /* cmov */
    case 0x50:
    case 0xaf:
    case 0xb6 ... 0xb8:
    case 0xbc ... 0xbf:
    case 0xc5:
    case 0xc8 ... 0xcf: /* bswap */
    case 0xd7:
        set(machine, in->reg, UNKNOWN);
        break;
    case 0x7e: /* movd to a register, unless the prefix makes it a vector move */
        if (!in->repeat)
            set(machine, in->rm, UNKNOWN);
        break;
    case 0x94 ... 0x97: /* setcc; the other conditions share their opcodes with kmov */
    case 0x9a ... 0x9f:
    case 0xa4 ... 0xa5:
    case 0xab ... 0xad:
    case 0xb3:
    case 0xbb:
        set(machine, in->rm, UNKNOWN);
        break;
    case 0x05: /* syscall */
    case 0x31: /* rdtsc */
    case 0xa2: /* cpuid */
    case 0xb0 ... 0xb1:
        forget_implicit_results(machine);
        break;
    default:
        break;
    }
}

void x86_simulate(struct lookahead_machine *machine) {
    struct x86_instruction in;
    if (!x86_decode_at(machine->query->code, machine->registers.pc, &in)) {
        machine->flow = FLOW_DEAD_END;
        return;
    }
    machine->registers.pc += in.length;
    if (in.map == X86_MAP_PLAIN)
        plain(machine, &in);
    else if (in.map == X86_MAP_0F)
        map_0f(machine, &in);
    else if (in.map == X86_MAP_0F38 && in.opcode == 0xf3) /* blsr and its kin */
        set(machine, in.vvvv, UNKNOWN);
    else if (in.opcode >= 0xf0) /* crc32, movbe and bit manipulation */
        set(machine, in.reg, UNKNOWN);
    else if (in.map == X86_MAP_0F3A && in.opcode >= 0x14 && in.opcode <= 0x17) /* pextr */
        set(machine, in.rm, UNKNOWN);
}

static struct known_value to_width(const struct x86_instruction *in, struct known_value value) {
    value.bits &= in->wide ? UINT64_MAX : UINT32_MAX;
    return value;
}

/* Returns whether it is one of the moves of constants and variables that a walk has no use for. */
static bool replay_move(struct replay *replay, const struct x86_instruction *in, uint64_t next) {
    struct lookahead_machine *machine = &replay->machine;
    struct known_value address = in->is_pc_relative ? known_plus(known(next), in->displacement)
                                                    : operand_address(machine, in);
    struct known_value constant = known((uint64_t)in->immediate);
    struct known_value source = in->opcode == 0x89 ? get(machine, in->reg) : constant;
    bool stores = in->opcode == 0x89 || in->opcode == 0xc7;
    if (stores && in->rm != X86_NO_REGISTER)
        set(machine, in->rm, to_width(in, source));
    else if (stores)
        replay_store(replay, address, in->wide ? WORD : sizeof(uint32_t), source);
    else if (in->opcode == 0xc6 && in->rm == X86_NO_REGISTER)
        replay_store(replay, address, 1, constant);
    else if ((in->opcode & 0xf8) == 0xb8)
        set(machine, in->reg, to_width(in, constant));
    else if (in->opcode == 0x8d)
        set(machine, in->reg, to_width(in, address));
    else if (in->opcode == 0x8b && in->rm == X86_NO_REGISTER)
        set(machine, in->reg, if_wide(in, machine_load(machine, address)));
    else
        return false;
    return true;
}

void x86_replay(struct replay *replay) {
    struct lookahead_machine *machine = &replay->machine;
    struct x86_instruction in;
    if (!x86_decode_at(machine->query->code, machine->registers.pc, &in)) {
        machine->flow = FLOW_DEAD_END;
        return;
    }
    bool is_plain = in.map == X86_MAP_PLAIN && !in.narrow;
    if (is_plain && replay_move(replay, &in, machine->registers.pc + in.length)) {
        machine->registers.pc += in.length;
        return;
    }
    x86_simulate(machine);
    bool only_compares = is_plain && (in.opcode & 0xfc) == 0x80 && in.digit == ALU_CMP;
    bool uses_memory = in.is_pc_relative || in.base != X86_NO_REGISTER;
    if (uses_memory && !only_compares && machine->flow == FLOW_NEXT)
        machine->flow = FLOW_DEAD_END;
}

/*
 * Moves, additions, masks and the stack are followed. Any other result becomes unknown.
 * Signing and authenticating change nothing here, since the search removes every signature.
 */
#include "arch/aarch64/aarch64.h"

static const struct known_value UNKNOWN = {0};

static bool bit(uint32_t in, unsigned number) {
    return in >> number & 1;
}

static bool matches(uint32_t in, uint32_t mask, uint32_t pattern) {
    return (in & mask) == pattern;
}

static unsigned destination(uint32_t in) {
    return a64_field(in, 0, 5);
}

static unsigned first_source(uint32_t in) {
    return a64_field(in, 5, 5);
}

static unsigned second_source(uint32_t in) {
    return a64_field(in, 16, 5);
}

/* These two take register 31 as zero; machine_get and machine_set take it as sp. */
static struct known_value get(const struct lookahead_machine *machine, unsigned number) {
    return number == A64_SP ? known(0) : machine_get(machine, number);
}

static void set(struct lookahead_machine *machine, unsigned number, struct known_value value) {
    if (number != A64_SP)
        machine_set(machine, number, value);
}

static struct known_value to_width(uint32_t in, struct known_value value) {
    value.bits &= bit(in, 31) ? UINT64_MAX : UINT32_MAX;
    return value;
}

static struct known_value add_or_subtract(uint32_t in, struct known_value left,
                                          struct known_value right) {
    uint64_t bits = bit(in, 30) ? left.bits - right.bits : left.bits + right.bits;
    return to_width(in, (struct known_value){bits, left.known && right.known});
}

/* The forms that set the flags cannot write to sp. */
static void set_sum(struct lookahead_machine *machine, uint32_t in, struct known_value right) {
    struct known_value sum = add_or_subtract(in, machine_get(machine, first_source(in)), right);
    (bit(in, 29) ? set : machine_set)(machine, destination(in), sum);
}

/* A run of ones, rotated within an element that repeats. */
static uint64_t logical_immediate(uint32_t in) {
    unsigned ones = a64_field(in, 10, 6), size = 64;
    if (!bit(in, 22))
        for (size = 32; size > 1 && (ones & size); size /= 2)
            ;
    unsigned rotation = a64_field(in, 16, 6) % size;
    uint64_t run = UINT64_MAX >> (63 - ones % size), bits = 0;
    for (unsigned at = 0; at < 64; at += size)
        bits |= run << at;
    return bits >> rotation | bits << (-rotation & 63);
}

static void mask_with_immediate(struct lookahead_machine *machine, uint32_t in) {
    enum { AND, OR, XOR, AND_SETTING_FLAGS } operation = a64_field(in, 29, 2);
    struct known_value value = get(machine, first_source(in));
    uint64_t mask = logical_immediate(in);
    value.bits = operation == OR    ? value.bits | mask
                 : operation == XOR ? value.bits ^ mask
                                    : value.bits & mask;
    (operation == AND_SETTING_FLAGS ? set : machine_set)(machine, destination(in),
                                                         to_width(in, value));
}

static void move_wide(struct lookahead_machine *machine, uint32_t in) {
    enum { INVERTED = 0, ZEROING = 2, KEEPING = 3 } form = a64_field(in, 29, 2);
    unsigned shift = 16 * a64_field(in, 21, 2);
    struct known_value value = form == KEEPING ? get(machine, destination(in)) : known(0);
    value.bits &= ~((uint64_t)UINT16_MAX << shift);
    value.bits |= (uint64_t)a64_field(in, 5, 16) << shift;
    value.bits = form == INVERTED ? ~value.bits : value.bits;
    set(machine, destination(in), to_width(in, value));
}

static void compute_with_immediate(struct lookahead_machine *machine, uint32_t in, uint64_t pc) {
    if (matches(in, 0x9f000000, 0x10000000)) /* adr */
        set(machine, destination(in), known(pc + a64_address_offset(in)));
    else if (matches(in, 0x9f000000, 0x90000000)) /* adrp */
        set(machine, destination(in), known(a64_adrp_result(in, pc)));
    else if (matches(in, 0x1f800000, 0x11000000))
        set_sum(machine, in, known((uint64_t)a64_field(in, 10, 12) << 12 * bit(in, 22)));
    else if (matches(in, 0x1f800000, 0x12000000))
        mask_with_immediate(machine, in);
    else if (matches(in, 0x1f800000, 0x12800000))
        move_wide(machine, in);
    else
        set(machine, destination(in), UNKNOWN);
}

static struct known_value extended_register(const struct lookahead_machine *machine, uint32_t in) {
    struct known_value value = get(machine, second_source(in));
    unsigned width = 8U << a64_field(in, 13, 2);
    value.bits &= UINT64_MAX >> (64 - width);
    value.bits = bit(in, 15) ? (uint64_t)sign_extend(value.bits, width) : value.bits;
    value.bits <<= a64_field(in, 10, 3);
    return value;
}

static void compute_with_registers(struct lookahead_machine *machine, uint32_t in) {
    struct known_value right = get(machine, second_source(in));
    if (matches(in, 0x7fe0ffe0, 0x2a0003e0)) { /* mov */
        set(machine, destination(in), to_width(in, right));
    } else if (matches(in, 0x1fe00000, 0x0b000000)) { /* add or sub, shifted left */
        right.bits <<= a64_field(in, 10, 6);
        set(machine, destination(in), add_or_subtract(in, get(machine, first_source(in)), right));
    } else if (matches(in, 0x1fe00000, 0x0b200000)) {
        set_sum(machine, in, extended_register(machine, in));
    } else if (matches(in, 0xffffc000, 0xdac10000) || matches(in, 0xfffffbe0, 0xdac143e0)) {
        return;                                        /* pac, aut and xpac */
    } else if (!matches(in, 0x1fe00000, 0x1a400000)) { /* ccmp has no destination */
        set(machine, destination(in), UNKNOWN);
    }
}

static void store(struct lookahead_machine *machine, uint32_t in, unsigned number,
                  struct known_value address) {
    if (first_source(in) != A64_SP && first_source(in) != A64_FP) {
        machine_store_elsewhere(machine, address, get(machine, number));
        return;
    }
    machine_store(machine, address, get(machine, number));
    /* Until it is loaded again the frame is in use, so a jump out is no tail call. */
    if (number == A64_LR)
        machine_set(machine, A64_LR, UNKNOWN);
}

enum indexing { AT_OFFSET, POST_INDEX, PRE_INDEX };

/* Returns the address of the access. */
static struct known_value index_base(struct lookahead_machine *machine, uint32_t in,
                                     enum indexing indexing, int64_t offset) {
    struct known_value base = machine_get(machine, first_source(in));
    if (indexing != AT_OFFSET)
        machine_set(machine, first_source(in), known_plus(base, offset));
    return indexing == POST_INDEX ? base : known_plus(base, offset);
}

static enum indexing indexing_of(unsigned two_bits) {
    return two_bits == 1 ? POST_INDEX : two_bits == 3 ? PRE_INDEX : AT_OFFSET;
}

static void transfer_pair(struct lookahead_machine *machine, uint32_t in) {
    bool is_vector = bit(in, 26), is_word = bit(in, 31);
    int64_t size = is_vector ? 4 << a64_field(in, 30, 2) : is_word ? 8 : 4;
    struct known_value address = index_base(machine, in, indexing_of(a64_field(in, 23, 2)),
                                            a64_signed_field(in, 15, 7) * size);
    unsigned numbers[] = {destination(in), a64_field(in, 10, 5)};
    for (size_t i = 0; !is_vector && i < COUNT_OF(numbers); i++) {
        if (bit(in, 22))
            set(machine, numbers[i], is_word ? machine_load(machine, address) : UNKNOWN);
        else if (is_word)
            store(machine, in, numbers[i], address);
        address = known_plus(address, size);
    }
}

static void transfer_one(struct lookahead_machine *machine, uint32_t in) {
    enum { STORE, LOAD, PREFETCH_IF_WORD } operation = a64_field(in, 22, 2);
    bool is_word = a64_field(in, 30, 2) == 3;
    struct known_value address = UNKNOWN;
    if (bit(in, 24)) {
        address = index_base(machine, in, AT_OFFSET, a64_field(in, 10, 12) * (int64_t)WORD);
    } else if (!bit(in, 21)) {
        address =
            index_base(machine, in, indexing_of(a64_field(in, 10, 2)), a64_signed_field(in, 12, 9));
    } else if (a64_field(in, 10, 2) != 2) { /* an atomic operation, or an authenticated load */
        operation = LOAD;
        if (bit(in, 11))
            machine_set(machine, first_source(in), UNKNOWN);
    }
    if (bit(in, 26) || (is_word && operation == PREFETCH_IF_WORD))
        return;
    if (operation != STORE)
        set(machine, destination(in), is_word ? machine_load(machine, address) : UNKNOWN);
    else if (is_word)
        store(machine, in, destination(in), address);
}

/* ld1 to ld4 and their stores, with a post-index, as in HotSpot's MacroAssembler::push_fp. */
static void transfer_structures(struct lookahead_machine *machine, uint32_t in) {
    static const uint8_t REGISTERS[16] = {
        [0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
    struct known_value step = UNKNOWN, base = machine_get(machine, first_source(in));
    if (second_source(in) != A64_SP)
        step = get(machine, second_source(in));
    else if (!bit(in, 24))
        step = known(REGISTERS[a64_field(in, 12, 4)] * (bit(in, 30) ? 2 * WORD : WORD));
    machine_set(machine, first_source(in),
                step.known ? known_plus(base, (int64_t)step.bits) : UNKNOWN);
}

static void transfer_exclusive(struct lookahead_machine *machine, uint32_t in) {
    bool is_ordered = bit(in, 23), is_load = bit(in, 22), is_pair = bit(in, 21);
    bool is_compare_and_swap = is_pair && (is_ordered || !bit(in, 31));
    if (is_compare_and_swap || (!is_load && !is_ordered))
        set(machine, second_source(in), UNKNOWN);
    else if (is_load)
        set(machine, destination(in), UNKNOWN);
    if (is_pair && !is_ordered && (is_compare_and_swap || is_load))
        set(machine, is_compare_and_swap ? second_source(in) | 1 : a64_field(in, 10, 5), UNKNOWN);
}

static void transfer(struct lookahead_machine *machine, uint32_t in) {
    if (matches(in, 0x38000000, 0x28000000))
        transfer_pair(machine, in);
    else if (matches(in, 0x38000000, 0x38000000))
        transfer_one(machine, in);
    else if (matches(in, 0xbe800000, 0x0c800000))
        transfer_structures(machine, in);
    else if (matches(in, 0x3f000000, 0x08000000))
        transfer_exclusive(machine, in);
    else if (!bit(in, 26) && !matches(in, 0xff000000, 0xd8000000)) /* literals, but not prfm */
        set(machine, destination(in), UNKNOWN);
}

/* A direct jump that is too far for one instruction builds its target, ending in add or movk. */
static bool is_far_jump(const struct lookahead_machine *machine, uint32_t in, uint64_t pc) {
    uint32_t before;
    return a64_fetch(machine->query->code, pc - A64_INSTRUCTION_SIZE, &before) &&
           (matches(before, 0xffc00000, 0x91000000) || matches(before, 0xff800000, 0xf2800000)) &&
           destination(before) == first_source(in) && get(machine, first_source(in)).known;
}

static void branch_to_register(struct lookahead_machine *machine, uint32_t in, uint64_t pc) {
    static const enum lookahead_flow FLOWS[] = {FLOW_INDIRECT_JUMP, FLOW_CALL, FLOW_RETURN,
                                                FLOW_DEAD_END};
    enum lookahead_flow kind = bit(in, 23) ? FLOW_DEAD_END : FLOWS[a64_field(in, 21, 2)];
    if (kind == FLOW_INDIRECT_JUMP && is_far_jump(machine, in, pc))
        kind = FLOW_JUMP;
    bool is_authenticated_return = kind == FLOW_RETURN && bit(in, 11);
    machine_flow(machine, kind, get(machine, is_authenticated_return ? A64_LR : first_source(in)));
}

static void control(struct lookahead_machine *machine, uint32_t in, uint64_t pc) {
    if (matches(in, 0x7c000000, 0x14000000))
        machine_flow(machine, bit(in, 31) ? FLOW_CALL : FLOW_JUMP,
                     known(a64_relative(in, pc, 0, 26)));
    else if (matches(in, 0x7e000000, 0x34000000) || matches(in, 0xff000000, 0x54000000))
        machine_flow(machine, FLOW_BRANCH,
                     known(a64_relative(in, pc, 5, 19))); /* cbz, cbnz and b.cond */
    else if (matches(in, 0x7e000000, 0x36000000))
        machine_flow(machine, FLOW_BRANCH, known(a64_relative(in, pc, 5, 14))); /* tbz and tbnz */
    else if (matches(in, 0xfe000000, 0xd6000000))
        branch_to_register(machine, in, pc);
    else if (matches(in, 0xffe0001f, 0xd4000001)) /* svc */
        set(machine, 0, UNKNOWN);
    else if (matches(in, 0xffe00000, 0xd5200000)) /* mrs */
        set(machine, destination(in), UNKNOWN);
    else if (!matches(in, 0xffe00000, 0xd5000000)) /* hints and barriers pass; traps do not */
        machine_flow(machine, FLOW_DEAD_END, UNKNOWN);
}

static bool vector_result_is_general(uint32_t in) {
    unsigned conversion = a64_field(in, 16, 3);
    bool from_general = conversion == 2 || conversion == 3 || conversion == 7;
    return ((matches(in, 0x7f20fc00, 0x1e200000) || matches(in, 0x7f200000, 0x1e000000)) &&
            !from_general) ||                   /* fcvt and fmov */
           matches(in, 0xbfe0ec00, 0x0e002c00); /* smov and umov */
}

static void scalable(struct lookahead_machine *machine, uint32_t in) {
    if (matches(in, 0xffa0f000, 0x04205000)) /* addvl and addpl */
        machine_set(machine, destination(in), UNKNOWN);
    else if (matches(in, 0xffe0f000, 0x04a05000) || /* rdvl */
             matches(in, 0xff20e000, 0x0420e000) || /* counts of elements */
             matches(in, 0xff2ee000, 0x0520a000) || /* the last element */
             matches(in, 0xff38c000, 0x25208000) || /* counts of predicates */
             matches(in, 0xff38f800, 0x25288800))
        set(machine, destination(in), UNKNOWN);
}

void a64_simulate(struct lookahead_machine *machine) {
    uint64_t pc = machine->registers.pc;
    uint32_t in;
    if (!a64_fetch(machine->query->code, pc, &in)) {
        machine->flow = FLOW_DEAD_END;
        return;
    }
    machine->registers.pc += A64_INSTRUCTION_SIZE;
    if (matches(in, 0x1c000000, 0x10000000))
        compute_with_immediate(machine, in, pc);
    else if (matches(in, 0x1c000000, 0x14000000))
        control(machine, in, pc);
    else if (matches(in, 0x0a000000, 0x08000000))
        transfer(machine, in);
    else if (matches(in, 0x0e000000, 0x0a000000))
        compute_with_registers(machine, in);
    else if (matches(in, 0x1e000000, 0x04000000))
        scalable(machine, in);
    else if (!matches(in, 0x0e000000, 0x0e000000))
        machine->flow = FLOW_DEAD_END;
    else if (vector_result_is_general(in))
        set(machine, destination(in), UNKNOWN);
}

/* The machine keeps the whole words that go to the stack. This reports every store. */
static void replay_transfer(struct replay *replay, uint32_t in) {
    struct lookahead_machine *machine = &replay->machine;
    bool is_vector = bit(in, 26), is_pair = matches(in, 0x38000000, 0x28000000);
    if (bit(in, 22) || (!is_pair && !is_vector && bit(in, 23))) /* a load */
        return;
    if (!is_pair && (!matches(in, 0x38000000, 0x38000000) || (!bit(in, 24) && bit(in, 21)))) {
        machine->flow = FLOW_DEAD_END;
        return;
    }
    unsigned scale = a64_field(in, 30, 2);
    int64_t size = is_pair ? 4 << (is_vector ? scale : scale / 2) : bit(in, 23) ? 16 : 1 << scale;
    int64_t offset = is_pair       ? a64_signed_field(in, 15, 7) * size
                     : bit(in, 24) ? a64_field(in, 10, 12) * size
                                   : a64_signed_field(in, 12, 9);
    bool is_post_index =
        (is_pair || !bit(in, 24)) && indexing_of(a64_field(in, is_pair ? 23 : 10, 2)) == POST_INDEX;
    struct known_value address =
        known_plus(machine_get(machine, first_source(in)), is_post_index ? 0 : offset);
    unsigned numbers[] = {destination(in), a64_field(in, 10, 5)};
    for (int i = 0; i <= is_pair; i++) {
        struct known_value value = is_vector ? UNKNOWN : get(machine, numbers[i]);
        replay_store(replay, known_plus(address, i * size), (size_t)size, value);
    }
}

void a64_replay(struct replay *replay) {
    struct lookahead_machine *machine = &replay->machine;
    uint32_t in;
    if (a64_fetch(machine->query->code, machine->registers.pc, &in) &&
        matches(in, 0x0a000000, 0x08000000))
        replay_transfer(replay, in);
    if (machine->flow == FLOW_NEXT)
        a64_simulate(machine);
}

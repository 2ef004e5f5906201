#include "hotspot/classes/slot_flow.h"

#include "hotspot/classes/rewriting.h"

/* Bytecodes and handlers visited, for all the slots at one bci. */
#define MAX_WORK 50000000

/* In the order of the loads and stores. A state is a set of these, and of the two below. */
static const char TYPES[] = "IJFDL";
enum { HOLDS_TWO_SLOTS = 1 << 1 | 1 << 3, HOLDS_NOTHING = 1 << 5, WAS_SET = 1 << 6 };

struct flow_step {
    uint16_t length; /* 0 inside a bytecode */
    uint16_t slot;
    uint8_t opcode, stored_type; /* the latter as a state, or 0 */
    bool loads;
};

/* A standard bytecode with the same length and effect as one that the VM has rewritten. */
static uint8_t standard_opcode(struct view *view, uint8_t opcode) {
    const char *name;
    return opcode <= OP_BREAKPOINT ? opcode : (uint8_t)opcode_before_rewriting(view, opcode, &name);
}

/* 0 if it varies. */
static unsigned fixed_length(uint8_t opcode) {
    static const char LENGTHS[] = "1111111111111111232332222211111111111111111111111111112222211111"
                                  "1111111111111111111111111111111111111111111111111111111111111111"
                                  "1111311111111111111111111333333333333333320011111133333335532311"
                                  "33110433550";
    return (unsigned)(LENGTHS[opcode] - '0');
}

static int32_t operand(struct slot_flow *flow, size_t at, size_t size) {
    uint32_t value = 0;
    flow->failed |= at + size > flow->size;
    for (size_t i = 0; !flow->failed && i < size; i++)
        value = value << 8 | flow->code[at + i];
    return (int32_t)sign_extend(value, (unsigned)(8 * size));
}

/* The jumps of a switch, after its default. */
struct cases {
    size_t default_at, first_at, stride, count;
};

static struct cases cases_of(struct slot_flow *flow, size_t bci, uint8_t opcode) {
    size_t at = align_up(bci + 1, 4);
    int64_t count = operand(flow, at + 4, 4);
    if (opcode == OP_TABLESWITCH)
        count = operand(flow, at + 8, 4) - count + 1;
    flow->failed |= count < 0 || count > (int64_t)flow->size;
    return (struct cases){at, at + 12, opcode == OP_TABLESWITCH ? 4 : 8,
                          flow->failed ? 0 : (size_t)count};
}

static struct flow_step decode_step(struct view *view, struct slot_flow *flow, size_t bci) {
    bool is_wide = flow->code[bci] == OP_WIDE;
    uint8_t opcode = standard_opcode(view, (uint8_t)operand(flow, bci + is_wide, 1));
    size_t length = is_wide ? (opcode == OP_IINC ? 6 : 4) : fixed_length(opcode);
    if (opcode == OP_TABLESWITCH || opcode == OP_LOOKUPSWITCH) {
        struct cases cases = cases_of(flow, bci, opcode);
        length = cases.first_at + cases.count * cases.stride - (cases.stride - 4) - bci;
    }
    flow->failed |= !length || bci + length > flow->size || opcode == OP_JSR ||
                    opcode == OP_JSR_W || opcode == OP_RET;
    struct flow_step step = {.length = (uint16_t)length,
                             .opcode = opcode,
                             .loads =
                                 opcode == OP_IINC || (opcode >= OP_ILOAD && opcode < OP_IALOAD)};
    bool stores = opcode >= OP_ISTORE && opcode < OP_IASTORE;
    if (!stores && !step.loads)
        return step;
    unsigned first_implied = stores ? OP_ISTORE_0 : OP_ILOAD_0;
    bool is_implied = opcode != OP_IINC && opcode >= first_implied;
    step.slot = is_implied ? (opcode - first_implied) % 4
                : is_wide  ? (uint16_t)operand(flow, bci + 2, 2)
                           : (uint8_t)operand(flow, bci + 1, 1);
    if (stores)
        step.stored_type =
            (uint8_t)(1U << (is_implied ? (opcode - OP_ISTORE_0) / 4 : opcode - OP_ISTORE));
    return step;
}

struct slot_flow slot_flow_open(struct view *view, const struct java_method *method,
                                const struct method_tables *tables) {
    size_t size = MIN(range_size(method->bytecodes), UINT16_MAX);
    struct slot_flow flow = {.tables = tables,
                             .code = malloc(size + 1),
                             .states = malloc(size + 1),
                             .steps = calloc(size + 1, sizeof *flow.steps),
                             .size = size,
                             .work_left = MAX_WORK};
    flow.failed = !size || !flow.code || !flow.states || !flow.steps ||
                  !memory_read(&view->memory, method->bytecodes.begin, flow.code, size);
    for (size_t bci = 0; !flow.failed && bci < size; bci += flow.steps[bci].length)
        flow.steps[bci] = decode_step(view, &flow, bci);
    return flow;
}

void slot_flow_close(struct slot_flow *flow) {
    free(flow->code);
    free(flow->states);
    free(flow->steps);
    free(flow->pending.items);
}

static bool overwrites(const struct flow_step *step, unsigned slot) {
    return step->stored_type &&
           (step->slot == slot || (step->stored_type & HOLDS_TWO_SLOTS && step->slot + 1U == slot));
}

static uint8_t state_after(const struct flow_step *step, unsigned slot, uint8_t state) {
    if (overwrites(step, slot))
        return WAS_SET | (step->slot == slot ? step->stored_type : HOLDS_NOTHING);
    bool loses_half = step->stored_type && step->slot == slot + 1 && state & HOLDS_TWO_SLOTS;
    return loses_half ? (uint8_t)((state & ~HOLDS_TWO_SLOTS) | HOLDS_NOTHING | WAS_SET) : state;
}

static void reach(struct slot_flow *flow, size_t bci, uint8_t state) {
    flow->failed |= bci >= flow->size || !flow->steps[bci].length;
    if (flow->failed || (flow->states[bci] & state) == state)
        return;
    flow->states[bci] |= state;
    uint16_t *pending = ARRAY_PUSH(&flow->pending);
    flow->failed = !pending;
    if (pending)
        *pending = (uint16_t)bci;
}

static void reach_successors(struct slot_flow *flow, size_t bci, uint8_t state) {
    uint8_t opcode = flow->steps[bci].opcode;
    if (opcode == OP_TABLESWITCH || opcode == OP_LOOKUPSWITCH) {
        struct cases cases = cases_of(flow, bci, opcode);
        reach(flow, bci + (size_t)operand(flow, cases.default_at, 4), state);
        for (size_t i = 0; i < cases.count; i++)
            reach(flow, bci + (size_t)operand(flow, cases.first_at + i * cases.stride, 4), state);
        return;
    }
    if ((opcode >= OP_IFEQ && opcode <= OP_GOTO) || (opcode >= OP_IFNULL && opcode <= OP_GOTO_W))
        reach(flow, bci + (size_t)operand(flow, bci + 1, opcode == OP_GOTO_W ? 4 : 2), state);
    if (opcode != OP_GOTO && opcode != OP_GOTO_W && opcode != OP_ATHROW &&
        (opcode < OP_IRETURN || opcode > OP_RETURN))
        reach(flow, bci + flow->steps[bci].length, state);
}

static void spend(struct slot_flow *flow, uint64_t work) {
    flow->failed |= work > flow->work_left;
    flow->work_left -= MIN(work, flow->work_left);
}

/* Leaves in `states` all that the slot may hold before each bytecode, on the paths from `start`. */
static void follow(struct slot_flow *flow, unsigned slot, size_t start, uint8_t first_state) {
    const struct method_tables *tables = flow->tables;
    spend(flow, flow->size);
    if (!flow->failed)
        memset(flow->states, 0, flow->size);
    reach(flow, start, first_state);
    while (!flow->failed && flow->pending.count) {
        size_t bci = flow->pending.items[--flow->pending.count];
        uint8_t state = flow->states[bci];
        spend(flow, 1U + tables->handler_count);
        for (size_t i = 0; i < tables->handler_count; i++)
            if (bci >= tables->handlers[i].start_bci && bci < tables->handlers[i].end_bci)
                reach(flow, tables->handlers[i].handler_bci, state);
        reach_successors(flow, bci, state_after(&flow->steps[bci], slot, state));
    }
}

/* A compiler reckons with a handler only where something can throw, so none counts here. */
static bool is_read_later(struct slot_flow *flow, unsigned slot, size_t start) {
    const struct method_tables *tables = flow->tables;
    const uint8_t old_value = 1 << 7;
    flow->tables = &(struct method_tables){0};
    follow(flow, slot, start, old_value);
    flow->tables = tables;
    for (size_t bci = 0; !flow->failed && bci < flow->size; bci++)
        if (flow->steps[bci].loads && flow->steps[bci].slot == slot &&
            flow->states[bci] & old_value)
            return true;
    return false;
}

struct slot_facts slot_flow_facts(struct slot_flow *flow, unsigned slot, char first_type, int bci) {
    const char *first = first_type ? strchr(TYPES, first_type) : NULL;
    follow(flow, slot, 0, (uint8_t)(first ? 1U << (first - TYPES) : HOLDS_NOTHING));
    flow->failed = flow->failed || (size_t)bci >= flow->size || !flow->states[bci];
    if (flow->failed)
        return (struct slot_facts){0};
    uint8_t state = flow->states[bci];
    const struct flow_step *step = &flow->steps[bci];
    struct slot_facts facts = {.is_known = true,
                               .was_set = state & WAS_SET,
                               .is_being_set = overwrites(step, slot) ||
                                               state_after(step, slot, state) != state};
    for (unsigned i = 0; TYPES[i]; i++)
        if ((state & ~WAS_SET) == 1 << i)
            facts.type = TYPES[i];
    facts.is_read_later = facts.type && is_read_later(flow, slot, (size_t)bci);
    return facts;
}

/*
 * Finds the caller of code that has no unwind data at its pc: a prologue, an epilogue, a stub.
 *
 * It follows the instructions forward from the pc, on paper, tracking only plain moves and the
 * stack, until they leave the code or reach a place where the frame is known. Both sides of a
 * branch are tried, and the client judges each caller that comes out.
 */
#pragma once

#include "arch/arch.h"

/* The ways to read the end of a path. They are bits, as a query names those that it wants. */
enum lookahead_exit {
    EXIT_RETURN = 1,
    EXIT_JUMP_BACK = 2,   /* a jump to a known value, which is how some of HotSpot's code returns */
    EXIT_KNOWN_PLACE = 4, /* reached `entry`, or a call at which the frame's size is known */
    EXIT_DIRECT_JUMP = 8, /* left the code; the caller is right if this is a tail call */
    EXIT_INDIRECT_JUMP = 16, /* the same, through a register or memory */
    EXIT_THROW = 32,         /* the same jump, read as one to an exception handler of the caller */
    EXIT_RESUME = 64,        /* a return or a jump, with no call before it that could redirect it */
    EXIT_GOAL = 128,         /* reached `goal`; what comes out is then no caller, but that frame */

    EXITS_RETURNING = EXIT_RETURN | EXIT_JUMP_BACK,
    EXITS_CERTAIN = EXITS_RETURNING | EXIT_KNOWN_PLACE,
    EXITS_TAIL_CALLING = EXIT_DIRECT_JUMP | EXIT_INDIRECT_JUMP,
};

struct lookahead {
    const struct arch *arch;
    struct reader code, stack;
    struct range bounds;     /* of the code to follow */
    uint64_t signature_mask; /* the bits to clear in a return address */
    unsigned max_steps;
    bool stop_at_calls;
    unsigned exits;
    uint64_t entry; /* optional: a pc at which the stack is as at a function's entry */
    uint64_t goal;  /* optional */

    /* Optional: code that stores its sp here, before a call, has a frame of that many bytes. */
    uint64_t anchor_slot, anchored_frame_bytes;

    uint64_t exception_pc_slot; /* optional: a word off the stack that is stored and reloaded */

    /* Optional: the frame's size during the call that returns to `pc`, or 0 if not known. */
    uint64_t (*frame_bytes_at)(void *context, uint64_t pc);
    /* Returns true to end the search with this caller, which it may adjust. */
    bool (*accept)(void *context, enum lookahead_exit exit, struct registers *caller);
    void *context;
};

bool lookahead_find_caller(const struct lookahead *query, const struct registers *start,
                           struct registers *caller);

/* Whether no instruction from `code.begin` up to `code.end`, read in order, moves sp or calls. */
bool lookahead_is_frameless(const struct lookahead *query, struct range code);

/* The rest is for an architecture's `simulate`. */

struct known_value {
    uint64_t bits;
    bool known;
};

#define MAX_PENDING_STORES 64

enum lookahead_flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* to `target`, or on */
    FLOW_JUMP,
    FLOW_INDIRECT_JUMP,
    FLOW_CALL,
    FLOW_RETURN,
    FLOW_DEAD_END, /* a trap, or an instruction that cannot be decoded */
};

struct lookahead_machine {
    const struct lookahead *query;
    struct registers registers; /* `simulate` leaves the pc at the next instruction */
    enum lookahead_flow flow;
    struct known_value target;
    bool has_called;
    uint64_t anchored_sp;
    unsigned store_count;
    struct {
        uint64_t address;
        struct known_value value;
    } stores[MAX_PENDING_STORES];
};

struct known_value machine_get(const struct lookahead_machine *machine, unsigned number);
void machine_set(struct lookahead_machine *machine, unsigned number, struct known_value value);
struct known_value machine_load(const struct lookahead_machine *machine,
                                struct known_value address);
void machine_store(struct lookahead_machine *machine, struct known_value address,
                   struct known_value value);
/* There is room for few stores. Of those not through sp or fp, only the query's slots matter. */
void machine_store_elsewhere(struct lookahead_machine *machine, struct known_value address,
                             struct known_value value);

static inline void machine_flow(struct lookahead_machine *machine, enum lookahead_flow flow,
                                struct known_value target) {
    machine->flow = flow;
    machine->target = target;
}

static inline struct known_value known(uint64_t bits) {
    return (struct known_value){bits, true};
}

static inline struct known_value known_plus(struct known_value value, int64_t offset) {
    value.bits += (uint64_t)offset;
    return value;
}

/*
 * Finds the caller of code that has no unwind data at its pc: a prologue, an epilogue, a stub.
 *
 * It follows the instructions forward from the pc, on paper, tracking only plain moves and the
 * stack, until they leave the code or reach a place where the frame is known. Both sides of a
 * branch are tried, and the client judges each caller that comes out.
 */
#pragma once

#include "arch/arch.h"

enum lookahead_exit {
    EXIT_RETURN,        /* a return, or a jump to a known register value */
    EXIT_KNOWN_PLACE,   /* reached `entry`, or a call for which `frame_bytes_at` answers */
    EXIT_DIRECT_JUMP,   /* left the code; the caller is right if this is a tail call */
    EXIT_INDIRECT_JUMP, /* the same, through a register or memory */
};

struct lookahead {
    const struct arch *arch;
    struct reader code, stack;
    struct range bounds;     /* of the code to follow */
    uint64_t signature_mask; /* the bits to clear in a return address */
    unsigned max_steps;
    bool stop_at_calls;
    bool without_tail_calls;
    uint64_t entry; /* optional: a pc at which the stack is as at a function's entry */

    /* Optional: the frame's size during the call that returns to `pc`, or 0 if not known. */
    uint64_t (*frame_bytes_at)(void *context, uint64_t pc);
    /* Returns true to end the search with this caller, which it may adjust. */
    bool (*accept)(void *context, enum lookahead_exit exit, struct registers *caller);
    void *context;
};

bool lookahead_find_caller(const struct lookahead *query, const struct registers *start,
                           struct registers *caller);

static inline bool is_tail_call(enum lookahead_exit exit) {
    return exit == EXIT_DIRECT_JUMP || exit == EXIT_INDIRECT_JUMP;
}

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

static inline struct known_value known(uint64_t bits) {
    return (struct known_value){bits, true};
}

static inline struct known_value known_plus(struct known_value value, int64_t offset) {
    value.bits += (uint64_t)offset;
    return value;
}

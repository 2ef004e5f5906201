/*
 * What a method's bytecodes say of its local slots. The collector updates an interpreted frame's
 * slot only where every path leaves a reference in it, so no other slot may be taken for one.
 */
#pragma once

#include "hotspot/classes/method_tables.h"

struct slot_flow {
    const struct method_tables *tables;
    uint8_t *code, *states; /* `size` of each */
    struct flow_step *steps;
    size_t size;
    ARRAY_OF(uint16_t) pending;
    uint64_t work_left;
    bool failed; /* unreadable or too large, or it has a subroutine or a breakpoint */
};

struct slot_facts {
    bool is_known;      /* else the rest is zero */
    char type;          /* 'I', 'F', 'J', 'D' or 'L'; 0 if it is unset or differs between paths */
    bool was_set;       /* on some path, so that it may no longer be the argument */
    bool is_being_set;  /* by the bytecode here */
    bool is_read_later; /* on some path */
};

struct slot_flow slot_flow_open(struct view *view, const struct java_method *method,
                                const struct method_tables *tables);
#define AUTO_SLOT_FLOW __attribute__((cleanup(slot_flow_close)))
void slot_flow_close(struct slot_flow *flow);

/* Before the bytecode at `bci`. `first_type` is that of the argument in the slot, or 0. */
struct slot_facts slot_flow_facts(struct slot_flow *flow, unsigned slot, char first_type, int bci);

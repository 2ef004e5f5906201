/* The variables that a method has at a bci. */
#pragma once

#include "hotspot/view.h"

struct declared_variable {
    struct java_variable variable;
    bool is_sure;      /* its slot holds a value of its type, on every path to here */
    bool may_be_dead;  /* no later bytecode is known to read it */
    bool is_being_set; /* by the bytecode here */
};

struct declared_variables {
    const struct declared_variable *items; /* by slot */
    size_t count;
    unsigned slot_count, argument_slots;
    const char *slot_types; /* of every slot, as in slot_facts; NULL if they are not known */
    const char *unknown;    /* why they cannot be listed, or NULL */
};

/*
 * Those that its LocalVariableTable has there. Without a table, each slot whose type follows from
 * the signature and the bytecodes. In the view's arena; NULL without memory.
 */
const struct declared_variables *variables_at(struct view *view, const struct java_method *method,
                                              int bci);

/* 'I' for every type that is kept as an int, and 'L' for an array too. */
static inline char slot_type(char type) {
    return (char)(type == '[' ? 'L' : type && strchr("ZBCS", type) ? 'I' : type);
}

static inline bool takes_two_slots(char type) {
    return type == 'J' || type == 'D';
}

/* One step up a native stack, as either unwinder takes it. */
#pragma once

#include "arch/arch.h"

enum step_result {
    STEP_CALLER,
    STEP_INTERRUPTED, /* across a signal frame: the new pc is not a return address */
    STEP_OUTERMOST,   /* the rule says that there is no caller */
    STEP_NO_RULE,
    STEP_UNREADABLE, /* the rule needs memory or a register that is not available */
};

struct step {
    const struct arch *arch;
    const struct registers *registers;
    bool at_return_address; /* then the call before the pc decides which rule applies */
    struct reader memory;
    unsigned vector_granules; /* 0 if unknown */
};

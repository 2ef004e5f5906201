/* The result of eval. */
#pragma once

#include "analysis/values/evaluation.h"

struct answer {
    struct expression expression;
    struct value_tree value;
    const char *failure; /* if it is set, there is no value */
    const char *doubt;
};

struct answers {
    struct heap_coverage coverage; /* if the heap was walked */
    bool has_walked;
    struct answer *items;
    size_t count;
};

/* The DWARF expressions that call frame information uses. */
#pragma once

#include <elfutils/libdw.h>

#include "native/step.h"

struct expression {
    const Dwarf_Op *operations;
    size_t count;
};

/* `is_value` tells a value from the address at which one is stored. */
bool expression_evaluate(struct expression expression, const struct step *step, uint64_t cfa,
                         uint64_t *result, bool *is_value);

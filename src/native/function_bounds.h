/* Where a function without a symbol lies, by the index of its library's unwind rules. */
#pragma once

#include "native/modules.h"
#include "target/memory.h"

/* Empty if no rule covers `address`, or the index is missing or not of the usual kind. */
struct range module_function_bounds(const struct module *module, struct memory *memory,
                                    uint64_t address);

/* Where a function without a symbol lies, by the index of its library's unwind rules. */
#pragma once

#include "native/modules.h"
#include "target/memory.h"

/* A module's .eh_frame_hdr as it is loaded. */
struct rule_index {
    uint64_t address; /* from which its entries count */
    uint64_t entries, count;
};

/* False if it is missing, or not of the usual kind. */
bool module_rule_index(const struct module *module, struct reader memory, struct rule_index *index);

/* Empty if no rule covers `address`, or there is no such index. */
struct range module_function_bounds(const struct module *module, struct memory *memory,
                                    uint64_t address);

/* Where a function without a symbol begins, by the index of its library's unwind rules. */
#pragma once

#include "native/modules.h"
#include "target/memory.h"

/* 0 if no rule covers `address`, or the index is missing or not of the usual kind. */
uint64_t module_function_start(const struct module *module, struct memory *memory,
                               uint64_t address);

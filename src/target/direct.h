/* The bytes of a target that are in our own address space, and so need no copying. */
#pragma once

#include "target/target.h"

/*
 * The whole run of them that has `address`, in a frozen copy, a snapshot or a core; else an empty
 * span. It is read-only, and lasts as long as that does. Any thread may ask.
 */
struct span target_direct_span(struct target *target, uint64_t address);

/* The same, if the target is a core. */
struct span core_direct_span(struct target *target, uint64_t address);

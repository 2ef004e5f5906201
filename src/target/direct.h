/* The bytes of a target that are in our own address space, and so need no copying. */
#pragma once

#include "target/target.h"

/*
 * The whole run of them that has `address`, in an attached copy, a snapshot or a core; else an
 * empty span. It is read-only, and lasts as long as that does. Any thread may ask.
 */
struct span target_direct_span(struct target *target, uint64_t address);

/* The same, if the target is a core. */
struct span core_direct_span(struct target *target, uint64_t address);

/* Whether it is a core in which the pages that were never touched are holes, as the kernel's are.
 */
bool core_has_holes(struct target *target);

/* In a range that a core holds within one segment, the first run that is no hole of the file. */
struct range core_written_run(struct target *target, struct range range);

/* Tells which of the kernel's threads is which JavaThread. */
#pragma once

#include "stack/snapshot.h"

/* Sets `threads` and `all_stopped`, from the last stop and `java`. False without memory. */
bool pair_threads(struct snapshot *snapshot, struct jvm *jvm);

/* Tells which of the kernel's threads is which JavaThread. */
#pragma once

#include "unwind/capture.h"

/* Sets `threads` and `all_stopped`, from the last stop and `java`. False without memory. */
bool pair_threads(struct capture *capture, struct view *view);

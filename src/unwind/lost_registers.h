/*
 * /proc gives only the pc and sp of a blocked thread, and its unwind rules may also need its frame
 * pointer or its link register. Both can be worked out from the code that it is in.
 */
#pragma once

#include "unwind/walk.h"

/* Adds one of them to the current native frame's registers. False if it cannot be had. */
bool recover_lost_register(struct walk *walk);

/* The crashed thread's stack, from the three accounts of it that a report has. */
#pragma once

#include "analysis/hs_err/libraries.h"

/* Sets the frames of `thread`, and whether they are all there. False without memory. */
bool list_reported_frames(struct libraries *libraries, struct thread_stack *thread);

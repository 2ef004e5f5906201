/* The current frame, for other commands than those that show it. */
#pragma once

#include "commands/framework/shell.h"

/* Makes the crashed thread or main the current one, and says so. It stops the JVM briefly. */
bool choose_first_thread(struct shell *shell, struct error *error);

/* In a still inspection. NULL if no thread has been chosen, or its frame is gone. */
const struct frame_locals *current_locals(const struct shell *shell, struct inspection *inspection);

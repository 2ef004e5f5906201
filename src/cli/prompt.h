/* One line of the prompt, of -c or of a script. */
#pragma once

#include "commands/framework/command.h"

/* The line may be blank. A malformed command is STATUS_FAILED, as any other failure. */
enum status run_command(struct shell *shell, const char *line);

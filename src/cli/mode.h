/* A command as a mode of the program. */
#pragma once

#include "commands/framework/command.h"

/* `arguments` starts with its name. */
enum status run_mode(const struct command *command, struct words arguments);

/* Tab completion of commands and their operands, at the prompt. */
#pragma once

#include "commands/framework/shell.h"

void completion_install(struct shell *shell);

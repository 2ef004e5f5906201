/* The interactive prompt. */
#pragma once

#include "commands/framework/shell.h"

/* Call before holding a JVM: as a background job we would be holding it with nobody watching. */
void wait_for_foreground(void);

/* Returns after `quit`, the end of input or an ending signal. */
void run_repl(struct shell *shell);

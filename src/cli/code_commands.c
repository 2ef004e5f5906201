/* The commands that show machine code. */
#include "cli/commands.h"

const struct command CODE_COMMANDS[] = {
    {0},
};

/* The commands that show classes and their bytecode. */
#include "cli/commands.h"

const struct command CLASS_COMMANDS[] = {
    {0},
};

/* The commands that show Java objects. */
#include "cli/commands.h"

const struct command OBJECT_COMMANDS[] = {
    {0},
};

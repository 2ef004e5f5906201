/* The commands that show the Java heap. */
#include "cli/commands.h"

const struct command HEAP_COMMANDS[] = {
    {0},
};

/* The commands that look for a value in the JVM's memory. */
#include "cli/commands.h"

const struct command SEARCH_COMMANDS[] = {
    {0},
};

/* The commands that show the JVM's settings, counters and memory. */
#include "cli/commands.h"

const struct command PROCESS_COMMANDS[] = {
    {0},
};

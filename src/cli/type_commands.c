/* The commands that show the VM's own types and structures. */
#include "cli/commands.h"

const struct command TYPE_COMMANDS[] = {
    {0},
};

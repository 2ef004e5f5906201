/* The commands that show a frame's variables. */
#include "cli/commands.h"

const struct command FRAME_COMMANDS[] = {
    {0},
};

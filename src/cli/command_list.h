/* Finding commands by name. */
#pragma once

#include "commands/all.h"

/* Steps through those that are offered there. Start with a `position` of 0; NULL after the last. */
const struct command *next_command(enum front_end where, size_t *position);

/* The command that `line` starts with, or NULL. The prompt ignores the case of names. */
const struct command *find_command(enum front_end where, const char *line);

/* Reports that there is none of that name, with the nearest. Returns false. */
bool unknown_command(enum front_end where, const char *name);

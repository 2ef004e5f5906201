/* The commands given so far, numbered from 0 as in jhsdb. */
#pragma once

#include "commands/framework/shell.h"
#include "commands/io/console.h"

/* Reads the history file, which later lines are then added to. */
void history_open_file(void);

/* Expands `!` references in the line, remembers it and runs it. */
enum status run_remembered_command(struct shell *shell, const char *line);

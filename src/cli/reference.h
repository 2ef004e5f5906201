/* All the commands and their options, as each of the program's readers wants them. */
#pragma once

#include "commands/framework/command.h"

/* `jhsdb-c --help` */
void write_program_help(struct writer *out);

/*
 * `jhsdb-c --completions [MODE]`, for the shells' scripts in packaging/. Tabs separate the fields.
 * Without a mode, a line has a mode's name and summary. With one, the first line says how many
 * targets it takes (none, one or many), and each other has an option, its kind, value and help.
 */
void write_completions(struct writer *out, const struct command *mode);

/* `jhsdb-c --man-page TEMPLATE`, for the build: fills in the lines such as @MODES@. */
bool write_man_page(struct writer *out, const char *template_path);

/* Commands that nobody is typing. A failed one sets the status, and the rest still run. */
#pragma once

#include "commands/framework/shell.h"
#include "commands/io/console.h"
#include "commands/io/line_input.h"

enum status run_script(struct shell *shell, const struct lines *script);

/* For `source`. Its commands join the batch that is running, if there is one. */
enum status run_sourced_file(struct shell *shell, const char *path);

/* Runs standard input as it arrives, until its end or `quit`. */
enum status run_piped_commands(struct shell *shell);

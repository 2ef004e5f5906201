/* Commands that nobody is typing. A failed one sets the status, and the rest still run. */
#pragma once

#include "cli/console.h"
#include "cli/line_input.h"
#include "cli/session.h"

enum status run_script(struct session *session, const struct lines *script);

/* For `source`. Its commands join the batch that is running, if there is one. */
enum status run_sourced_file(struct session *session, const char *path);

/* Runs standard input as it arrives, until its end or `quit`. */
enum status run_piped_commands(struct session *session);

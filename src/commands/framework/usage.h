/* A command's help, from its fields. */
#pragma once

#include "commands/framework/command.h"

/* Its name and what may follow that, without a newline. */
void write_usage(struct writer *out, const struct command *command, enum front_end where);

/* As in "-o, --output FILE". */
void write_option_usage(struct writer *out, const struct command_option *option);

/* A summary, or an option's help, as a line with a capital and a full stop. */
void write_sentence(struct writer *out, const char *phrase);

void write_details(struct writer *out, const struct command *command);
void write_target_help(struct writer *out);
void write_command_help(struct writer *out, const struct command *command, enum front_end where);

/* Sentences that the `details` of several commands have. */
#define THREAD_HELP "A thread is a name, a kernel id (nid), a Java id such as #12, or a tid.\n"

/* For a command at the prompt. In clhsdb, the usage is in jhsdb's words and begins the help. */
void write_prompt_usage(struct writer *out, const struct command *command, bool is_clhsdb);
void write_prompt_help(struct writer *out, const struct command *command, bool is_clhsdb);

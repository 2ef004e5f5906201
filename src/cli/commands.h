/* The one table of commands, behind the REPL, -c, scripts, help and completion. */
#pragma once

#include "cli/console.h"
#include "cli/session.h"
#include "cli/words.h"

struct invocation {
    struct session *session;
    const struct command *command;
    struct words words; /* starting with the command's name */
};

enum command_need {
    NEEDS_NOTHING,
    NEEDS_JVM,
    NEEDS_INSTANT, /* it reads what the running JVM changes, so a hold matters to it */
};

enum operand_kind { OPERAND_OTHER, OPERAND_THREAD, OPERAND_COMMAND };

struct command {
    const char *name, *operands, *summary;
    const char *details; /* whole lines, ending with examples */
    enum status (*run)(const struct invocation *call);
    enum command_need need;
    enum operand_kind operand_kind;
    const char *keywords; /* what else completion offers, separated by spaces */
};

/* Ends with a command whose name is NULL. */
extern const struct command COMMANDS[];

/* The command that `line` starts with, or NULL. */
const struct command *find_command(const char *line);

/* Runs a line, which may be blank. A malformed command is STATUS_FAILED, as any other failure. */
enum status run_command(struct session *session, const char *line);

/* For the commands themselves. */
enum status command_usage(const struct invocation *call);

/* thread_commands.c */
enum status command_stack(const struct invocation *call);
enum status command_pstack(const struct invocation *call);
enum status command_jstack(const struct invocation *call);
enum status command_where(const struct invocation *call);
enum status command_threads(const struct invocation *call);
enum status command_thread(const struct invocation *call);

/* memory_commands.c */
enum status command_findpc(const struct invocation *call);
enum status command_findsym(const struct invocation *call);
enum status command_examine(const struct invocation *call);
enum status command_mem(const struct invocation *call);

/* session_commands.c */
enum status command_attach(const struct invocation *call);
enum status command_detach(const struct invocation *call);
enum status command_reattach(const struct invocation *call);
enum status command_pause(const struct invocation *call);
enum status command_resume(const struct invocation *call);
enum status command_echo(const struct invocation *call);
enum status command_verbose(const struct invocation *call);
enum status command_quit(const struct invocation *call);

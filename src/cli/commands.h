/* The one table of commands, behind the REPL, -c, scripts, help and completion. */
#pragma once

#include "cli/console.h"
#include "cli/session.h"
#include "cli/words.h"

struct invocation {
    struct session *session;
    const struct command *command; /* NULL, and no words, for a step of a mode */
    struct words words;            /* starting with the command's name */
    struct inspection *inspection; /* if the command needs one */
    const void *context;           /* options that have been parsed already */
};

enum command_need {
    NEEDS_NOTHING,
    NEEDS_JVM,
    NEEDS_READING,   /* an inspection, while the JVM may run */
    NEEDS_INSTANT,   /* it makes a request with a stop of its own, so a hold matters to it */
    NEEDS_STILLNESS, /* an inspection, with the JVM held */
    NEEDS_CLASSES,   /* the same, for one that goes through the list of classes */
};

enum operand_kind {
    OPERAND_OTHER,
    OPERAND_ADDRESS, /* which is refused if it has gone stale */
    OPERAND_THREAD,
    OPERAND_COMMAND,
    OPERAND_CLASS,
    OPERAND_CLASS_THEN_FILE,
    OPERAND_FILE,
};

struct command {
    const char *name, *operands, *summary;
    const char *details; /* whole lines, ending with examples */
    enum status (*run)(const struct invocation *call);
    enum command_need need;
    enum operand_kind operand_kind;
    const char *keywords; /* for completion, apart from the options in `details` */
};

/* Each is in the file of its name, and ends with a command whose name is NULL. */
extern const struct command THREAD_COMMANDS[], FRAME_COMMANDS[], MEMORY_COMMANDS[],
    OBJECT_COMMANDS[], CLASS_COMMANDS[], CODE_COMMANDS[], TYPE_COMMANDS[], STRUCTURE_COMMANDS[],
    HEAP_COMMANDS[], HEAP_WALK_COMMANDS[], PROCESS_COMMANDS[], SEARCH_COMMANDS[],
    SESSION_COMMANDS[], SHELL_COMMANDS[];

/* The first for NULL, and NULL after the last. */
const struct command *next_command(const struct command *previous);

/* The command that `line` starts with, or NULL. */
const struct command *find_command(const char *line);

/* Runs a line, which may be blank. A malformed command is STATUS_FAILED, as any other failure. */
enum status run_command(struct session *session, const char *line);

/* Gives `run` the inspection that `need` asks for, if any. */
enum status run_needing(enum command_need need, enum status (*run)(const struct invocation *),
                        struct invocation call);

/* For the commands themselves. */
enum status command_usage(const struct invocation *call);
bool parse_sole_address(const struct invocation *call, uint64_t *address); /* reports its errors */
enum status explain_command(const struct command *command);
enum status unknown_command(const char *name);

#define THREAD_HELP "A thread is a name, a kernel id (nid), a Java id such as #12, or a tid.\n"

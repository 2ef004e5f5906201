/* A command's table of options, from which come parsing, help, completion and the man page. */
#pragma once

#include <stddef.h>

#include "commands/framework/arguments.h"

struct command;
struct invocation;

enum front_end { AT_PROMPT = 1, AS_MODE = 2, EVERYWHERE = AT_PROMPT | AS_MODE };

/* What an operand or an option's value is, and so what completes it. */
enum operand_kind {
    OPERAND_OTHER,
    OPERAND_ADDRESS, /* which is refused if it has gone stale */
    OPERAND_CHOICE,
    OPERAND_THREAD, /* a Java thread */
    OPERAND_ANY_THREAD,
    OPERAND_COMMAND,
    OPERAND_CLASS,
    OPERAND_CLASS_THEN_FILE,
    OPERAND_EXPRESSION, /* whose brackets keep their quotes, and which may begin with an address */
    OPERAND_FILE,
    OPERAND_FOLDER,
    OPERAND_FOLDERS, /* with colons between them */
    OPERAND_PID,
    OPERAND_KIND_COUNT,
};

static inline bool is_path(enum operand_kind kind) {
    return kind == OPERAND_FILE || kind == OPERAND_FOLDER || kind == OPERAND_FOLDERS;
}

/*
 *     {"top", 0, "N", "the rows of each table", SETS_COUNT(struct my_options, top, 1000)},
 *     {NULL, 'v', NULL, "add each frame's pc", SETS_FLAG(struct my_options, verbose)},
 *     {"gz", 0, "LEVEL", "compress it", .take = take_level},
 */
struct command_option {
    const char *name;  /* without its dashes; NULL if there is only the letter */
    char letter;       /* or 0 */
    const char *value; /* as help shows it, such as "FILE" or the choices "a|b|c"; NULL for none */
    const char *help;  /* NULL hides the option */

    /* Stores `text`, which is NULL for a flag, in `call->options`. It reports its own errors. */
    bool (*take)(struct invocation *call, const struct command_option *option, const char *text);
    size_t offset;
    uint64_t most;
    const char *noun; /* what an error calls a count that is wrong; "count" if NULL */
    enum operand_kind kind;
    enum front_end only;   /* 0 for wherever the command is offered */
    bool fails_like_jhsdb; /* a bad value exits with STATUS_FAILED, and not STATUS_USAGE */
};

typedef typeof(*((struct command_option *)0)->take) option_taker;
option_taker take_flag, take_text, take_texts, take_count, take_duration, take_choice;

/* It does not compile unless the field has that type. */
#define SETS(taker, type, options, field)                                                          \
    .take = (taker), .offset = _Generic(((options *)0)->field, __typeof__(type)                    \
                                        : offsetof(options, field))

#define SETS_FLAG(options, field) SETS(take_flag, bool, options, field)
#define SETS_TEXT(options, field) SETS(take_text, const char *, options, field)
#define ADDS_TEXT(options, field) SETS(take_texts, struct words, options, field)
#define SETS_MICROSECONDS(options, field) SETS(take_duration, uint64_t, options, field)
#define SETS_COUNT(options, field, largest)                                                        \
    SETS(take_count, uint64_t, options, field), .most = (largest)
/* The field is an enum whose values are in the order of the choices. */
#define SETS_CHOICE(options, field)                                                                \
    SETS(take_choice, unsigned, options, field), .kind = OPERAND_CHOICE

#define MAX_OPTIONS 48

/* All that a command takes in one place: its own, --format, the target's, and --debug. */
struct option_list {
    struct command_option items[MAX_OPTIONS];
    size_t count;
    size_t own_count; /* those before the target's */
    char formats[64], output_help[128];
};

void list_options(const struct command *command, enum front_end where, struct option_list *list);
bool is_format_option(const struct command_option *option);

/* `words` starts with the command's name, as in the next. */
bool asks_for_help(const struct command *command, struct words words);

/* Fills in what `call` has from the command line, and calls `parse`. It reports its own errors. */
bool parse_invocation(struct invocation *call, struct words words);

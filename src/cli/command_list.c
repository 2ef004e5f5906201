#include "cli/command_list.h"

#include <ctype.h>

#include "base/suggestion.h"

#define ADDRESS_OF(name) &(name),
static const struct command *const COMMANDS[] = {FOR_EACH_COMMAND(ADDRESS_OF)};

const struct command *next_command(enum front_end where, size_t *position) {
    while (*position < COUNT_OF(COMMANDS))
        if (COMMANDS[(*position)++]->offered & where)
            return COMMANDS[*position - 1];
    return NULL;
}

const struct command *find_command(enum front_end where, const char *line) {
    const char *name = line + strspn(line, BLANKS);
    size_t length = strcspn(name, BLANKS), position = 0;
    for (const struct command *command; (command = next_command(where, &position));) {
        if (*command->name != tolower((unsigned char)*name)) /* a script may have many lines */
            continue;
        if (where == AS_MODE
                ? is_word(command->name, line)
                : strlen(command->name) == length && strncasecmp(command->name, name, length) == 0)
            return command;
    }
    return NULL;
}

/* Those of any release of clhsdb that we lack. */
static bool is_unsupported(const char *name) {
    static const char *const NAMES[] = {"buildreplayjars", "dumpcfg", "dumpideal", "dumpilt",
                                        "dumpreplaydata",  "jseval",  "jsload",    "tokenize"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (strcasecmp(name, NAMES[i]) == 0)
            return true;
    return false;
}

static bool unknown_mode(const char *name, const char *nearest) {
    if (is_word(name, "hsdb"))
        return console_error("hsdb is not supported: for the same at a prompt, run jhsdb-c clhsdb");
    if (is_word(name, "debugd"))
        return console_error("debugd is not supported: " INSTEAD_OF_A_SERVER);
    return nearest ? console_error("unknown command '%s'; did you mean %s? See jhsdb-c --help",
                                   name, nearest)
                   : console_error("unknown command '%s'; try jhsdb-c --help", name);
}

bool unknown_command(enum front_end where, const char *name) {
    struct suggestion suggestion = {.typed = name};
    size_t position = 0;
    for (const struct command *command; (command = next_command(where, &position));)
        suggestion_offer(&suggestion, command->name);
    if (where == AS_MODE)
        return unknown_mode(name, suggestion.nearest);
    if (is_unsupported(name))
        return console_error("jhsdb's command %s is not supported", name);
    if (!unless_clhsdb("Unrecognized command.  Try help..."))
        return suggestion.nearest && unless_clhsdb("   did you mean %s?", suggestion.nearest);
    return suggestion.nearest ? console_error("unrecognized command '%.80s'; did you mean %s?",
                                              name, suggestion.nearest)
                              : console_error("unrecognized command '%.80s'; try help", name);
}

/* What the commands that list classes or objects take to list fewer. */
#pragma once

#include "commands/framework/command.h"

#define MOST_ROWS 1000000
#define PATTERN_HELP "A PATTERN is any part of a class's name, or all of it with * and ?.\n"

struct class_filter {
    const char *pattern; /* NULL for all */
    uint64_t top;        /* 0 for all */
};

/* For a command whose options are that struct, and whose only operand is the pattern. */
extern const struct command_option CLASS_FILTER_OPTIONS[];
bool parse_class_filter(struct invocation *call);

/* Notes how many rows the limit has left out. */
void note_rows_beyond(size_t count, uint64_t top);

/* Fails, for a name that no loaded class has. */
bool class_not_found(const char *name, struct error *error);

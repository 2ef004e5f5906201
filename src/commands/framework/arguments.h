/* Options and their values. The parse_ functions report their own errors. */
#pragma once

#include <getopt.h>

#include "commands/io/words.h"

/* Long options of every command, in one range so that shared groups of them cannot collide. */
enum option_id {
    OPTION_ALL = 256,
    OPTION_BY_THREAD,
    OPTION_COUNT,
    OPTION_DURATION,
    OPTION_ENGINE,
    OPTION_FORMAT,
    OPTION_GROUP,
    OPTION_IDLE,
    OPTION_INTERVAL,
    OPTION_KERNEL,
    OPTION_LOCALS,
    OPTION_MODE,
    OPTION_RATE,
    OPTION_STRICT,
    OPTION_THREAD,
    OPTION_TOP,
    OPTION_UNWINDER,
    OPTION_VIRTUAL,
    OPTION_OF_MODE = 512, /* the first of a jhsdb mode's own */
    /* Those of a target come last. */
    OPTION_PID = 768,
    OPTION_CONNECT,
    OPTION_CORE,
    OPTION_EXE,
    OPTION_LIBRARY_PATH,
    OPTION_LINES,
    OPTION_STOP_TIMEOUT,
    OPTION_SYSROOT,
};

/*
 * In help, each option has a line such as "  -o, --output FILE   what it does", which completion
 * reads. It knows the values FILE, SCRIPT, DIR and PID, and choices that are written "a|b|c".
 */
#define HELP_GOES_ON "\n                      " /* after an option too long for its column */

struct option_syntax {
    const char *short_options; /* for getopt, starting with ':' */
    const struct option *long_options;
    bool (*take)(void *context, int option, const char *value);
};

/* `words` starts with the command's name, and is left holding only the operands. */
bool parse_options(struct words *words, const struct option_syntax *syntax, void *context);

/* Digits alone: no sign, no prefix and no overflow. Silent. */
bool read_number(const char *text, int base, uint64_t *value);

/* Hexadecimal, with or without 0x, and with any blanks around it. */
bool parse_address(const char *text, uint64_t *address);

/* A decimal number from 1 to `largest`. `what` names it in the error. */
bool parse_positive(const char *text, const char *what, uint64_t largest, uint64_t *value);

/* "500ms", "2s", "1.5m"; seconds without a unit. */
bool parse_duration(const char *text, uint64_t *microseconds);

/* The position of `text` in `choices`, which are written "a|b|c". */
bool parse_choice(const char *text, const char *what, const char *choices, int *position);

#define RECORD_FORMATS "text|json"
#define STACK_FORMATS "text|json|folded|jcmd"
#define RECORD_FORMATS_HELP "  --format " RECORD_FORMATS "  text by default\n"

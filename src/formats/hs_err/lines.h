/* The lines of a report, without what a logger has put around them, and the words in a line. */
#pragma once

#include "base/cursor.h"
#include "base/util.h"

#define MAX_HS_ERR_LINE (16 * KIB)

struct report_lines {
    struct cursor rest;
    bool has_banner;

    /* A prefix may vary in width. It ends at the same count of its last character. */
    size_t mark_count;
    char mark; /* 0 for the last of any word */
    bool mark_precedes_blank;
    char json_key[32]; /* if each line is an object */

    char buffer[MAX_HS_ERR_LINE];
};

void report_lines_open(struct report_lines *lines, struct cursor text);

/* Without blanks at either end, which loggers do not keep. It may be changed. NULL at the end. */
char *report_lines_next(struct report_lines *lines);

/* These move past what they find, and stay if they return false. */
bool skip_text(const char **at, const char *text);
bool take_number(const char **at, int base, uint64_t *value);

static inline const char *after_blanks(const char *text) {
    return text + strspn(text, " \t");
}

/* What follows the first `label`, or NULL. */
const char *text_after(const char *line, const char *label);

/* 0 if there is none. */
uint64_t number_after(const char *line, const char *label, int base);

/* The last place of `part` in `text`, or NULL. */
const char *find_last(const char *text, const char *part);

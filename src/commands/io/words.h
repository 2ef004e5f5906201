/*
 * The words of a command. Quotes group words; a backslash protects a space, a quote or a backslash,
 * and is itself before anything else. A comment starts at a leading '#', or at one that stands
 * alone.
 */
#pragma once

#include "base/arena.h"
#include "base/writer.h"

#define BLANKS " \t\r\n\v\f"

struct words {
    int count;
    char **items; /* followed by NULL, as getopt wants */
};

/* "> FILE" or ">> FILE" at the end of a line, unquoted. */
struct redirection {
    const char *path; /* NULL if there is none */
    bool appends;
};

/* Where the last word begins, in a line of expressions. */
const char *last_expression(const char *line);

/* In expressions, what is within brackets stays as it is typed. Reports its own errors. */
bool split_words(const char *line, bool has_expressions, struct arena *arena, struct words *words,
                 struct redirection *redirection);

/* Appends a word, without copying it. False without memory. */
bool words_add(struct words *words, struct arena *arena, const char *word);

/* The words from `first` on, with single spaces, so that a lone name needs no quotes. */
const char *join_words(struct arena *arena, struct words words, int first);

/* A path as a shell would take it: "~/" is the home folder. */
const char *expand_home(struct arena *arena, const char *path);

/* Spells `text` so that split_words gives it back. `open_quote` is the quote it follows, or 0. */
void write_quoted_word(struct writer *out, const char *text, int open_quote);

bool is_word(const char *word, const char *expected);

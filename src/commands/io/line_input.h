/* Lines of commands or addresses, read without blocking. LF, CRLF or CR ends a line. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/writer.h"

struct line {
    const char *text;
    const char *file; /* NULL for a line from the command line */
    size_t number;
};

/* A zeroed struct is an empty list. */
struct lines {
    ARRAY_OF(struct line) list;
    struct arena arena;
};

#define AUTO_LINES __attribute__((cleanup(lines_clear)))
void lines_clear(struct lines *lines);

/* Set `fd` and `name`, and zero the rest. */
struct line_input {
    int fd;
    const char *name;
    bool ended;
    size_t line_count;
    bool after_carriage_return;
    struct writer partial_line;
};

#define AUTO_LINE_INPUT __attribute__((cleanup(line_input_deinit)))
void line_input_deinit(struct line_input *input);

/* These append to `lines`, and report their own errors. */
bool lines_add(struct lines *lines, struct line line);
bool lines_add_ready(struct lines *lines, struct line_input *input); /* perhaps none */
bool lines_add_file(struct lines *lines, const char *path);          /* "-" is standard input */

#define STANDARD_INPUT_NAME "standard input"

/* Text gathered in memory. A zeroed struct is an empty writer that keeps all it is given. */
#pragma once

#include <inttypes.h>
#include <stdarg.h>

#include "base/util.h"

#define ADDRESS_FORMAT "0x%016" PRIx64

struct writer {
    char *bytes;
    size_t size, capacity;
    bool color;
    bool keeps_controls; /* its text goes into JSON, which has escapes of its own */
    bool out_of_memory;  /* some text was lost */
    /* Optional. Called before the buffer grows; it may take the text and reset `size`. */
    void (*drain)(struct writer *writer);
};

enum style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_FAINT,
    STYLE_ALERT,
    STYLE_INTERPRETED,
    STYLE_COMPILED,
    STYLE_INLINED,
    STYLE_STUB,
    STYLE_NATIVE,
};

#define AUTO_WRITER __attribute__((cleanup(writer_deinit)))
void writer_deinit(struct writer *writer);

/* The text so far as a string, valid until the next write. */
const char *writer_string(struct writer *writer);

/* These copy their argument as it is, so it must not come from the target. */
void write_bytes(struct writer *out, const void *bytes, size_t size);
void write_literal(struct writer *out, const char *text);

/* These escape all that a terminal would act on, even a newline or tab in `format`. */
void write_escaped(struct writer *out, const char *text);
void write_format(struct writer *out, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void write_format_list(struct writer *out, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
void write_line(struct writer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For a value, which must read back as it was: it also escapes backslashes, and that quote. */
#define UNQUOTED '\0'
void write_quoted(struct writer *out, const char *text, char quote);

/* Copies generated JSON, spelling as \uXXXX the characters that a terminal would act on. */
void write_escaped_json(struct writer *out, const char *json, size_t size);

/* ADDRESS_FORMAT without the cost of printf. */
void write_address(struct writer *out, uint64_t address);

/* Fills exactly that many characters, and adds no terminator. */
void spell_hex(char *text, uint64_t value, size_t digits);

/* Does nothing unless the writer has colour. */
void write_style(struct writer *out, enum style style);

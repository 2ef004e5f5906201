#include "base/writer.h"

#define SMALLEST_CAPACITY 256
#define DRAIN_SIZE (64 * KIB)
#define NOT_UTF8 UINT32_MAX

void writer_deinit(struct writer *writer) {
    free(writer->bytes);
    *writer = (struct writer){0};
}

static bool make_room(struct writer *out, size_t size) {
    if (out->drain && out->size >= DRAIN_SIZE)
        out->drain(out);
    if (size <= out->capacity - out->size)
        return true;
    size_t capacity = MAX(2 * (out->size + size), SMALLEST_CAPACITY);
    char *bytes = realloc(out->bytes, capacity);
    if (!bytes) {
        out->out_of_memory = true;
        return false;
    }
    out->bytes = bytes;
    out->capacity = capacity;
    return true;
}

void write_bytes(struct writer *out, const void *bytes, size_t size) {
    if (!size || (size > out->capacity - out->size && !make_room(out, size)))
        return;
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}

void write_literal(struct writer *out, const char *text) {
    write_bytes(out, text, strlen(text));
}

const char *writer_string(struct writer *writer) {
    write_bytes(writer, "", 1);
    if (writer->out_of_memory)
        return "";
    writer->size--;
    return writer->bytes;
}

void spell_hex(char *text, uint64_t value, size_t digits) {
    for (; digits; value >>= 4)
        text[--digits] = "0123456789abcdef"[value & 0xf];
}

static void write_hex(struct writer *out, const char *prefix, uint64_t value, size_t digits) {
    char text[2 + 16] = {prefix[0], prefix[1]};
    spell_hex(text + 2, value, digits);
    write_bytes(out, text, 2 + digits);
}

void write_address(struct writer *out, uint64_t address) {
    write_hex(out, "0x", address, 16);
}

/* The character that starts `bytes`, or NOT_UTF8 for a stray byte. */
static uint32_t decode(const uint8_t *bytes, size_t left, size_t *length) {
    static const uint32_t SMALLEST[] = {0, 0x80, 0x800, 0x10000};
    *length = 1;
    if (bytes[0] < 0x80)
        return bytes[0];
    size_t following = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || following >= left)
        return NOT_UTF8;
    uint32_t point = bytes[0] & (0x3fU >> following);
    for (size_t i = 1; i <= following; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return NOT_UTF8;
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    bool is_overlong = point < SMALLEST[following] && (point || following > 1); /* see TEXT_NUL */
    if (is_overlong || point > 0x10ffff || (point >= 0xd800 && point < 0xe000))
        return NOT_UTF8;
    *length += following;
    return point;
}

/* C0, DEL, C1, the line and paragraph separators, and the controls of bidirectional text. */
static bool is_control(uint32_t point) {
    return point < 0x20 || (point >= 0x7f && point < 0xa0) || point == 0x61c || point == 0x200e ||
           point == 0x200f || (point >= 0x2028 && point <= 0x202e) ||
           (point >= 0x2066 && point <= 0x2069);
}

static void write_escape(struct writer *out, uint32_t point, uint8_t first_byte, bool json) {
    if (json)
        write_hex(out, "\\u", point == NOT_UTF8 ? 0xfffd : point, 4);
    else if (point == '\n' || point == '\r' || point == '\t')
        write_literal(out, point == '\n' ? "\\n" : point == '\r' ? "\\r" : "\\t");
    else if (point == NOT_UTF8 || point < 0x80)
        write_hex(out, "\\x", point == NOT_UTF8 ? first_byte : point, 2);
    else
        write_hex(out, "\\u", point, 4);
}

/* Whether eight bytes are all from space to tilde: no other survives both sums with its top bit
 * clear. */
static bool is_plain_word(const uint8_t *bytes) {
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return !((word | (word - ones * ' ') | (word + ones)) & ones * 0x80);
}

static void write_with_escapes(struct writer *out, const char *text, size_t size, bool json) {
    const uint8_t *bytes = (const uint8_t *)text;
    size_t copied = 0;
    for (size_t at = 0, length = 1; at < size && !out->keeps_controls; at += length) {
        length = size - at >= WORD && is_plain_word(bytes + at) ? WORD : 1;
        if (bytes[at] >= ' ' && bytes[at] <= '~')
            continue;
        uint32_t point = decode(bytes + at, size - at, &length);
        if (point == NOT_UTF8 || is_control(point)) {
            write_bytes(out, text + copied, at - copied);
            write_escape(out, point, bytes[at], json);
            copied = at + length;
        }
    }
    write_bytes(out, text + copied, size - copied);
}

void write_escaped(struct writer *out, const char *text) {
    write_with_escapes(out, text, strlen(text), false);
}

void write_quoted(struct writer *out, const char *text, char quote) {
    const char special[] = {'\\', quote, '\0'};
    write_bytes(out, &quote, quote != UNQUOTED);
    for (size_t size; *text; text += size) {
        write_bytes(out, "\\", strchr(special, *text) != NULL);
        size = 1 + strcspn(text + 1, special);
        write_with_escapes(out, text, size, false);
    }
    write_bytes(out, &quote, quote != UNQUOTED);
}

void write_escaped_json(struct writer *out, const char *json, size_t size) {
    write_with_escapes(out, json, size, true);
}

void write_format_list(struct writer *out, const char *format, va_list arguments) {
    char usual[512];
    va_list copy;
    va_copy(copy, arguments);
    size_t length = (size_t)vsnprintf(usual, sizeof usual, format, copy);
    va_end(copy);
    char *text;
    if (length < sizeof usual) {
        write_with_escapes(out, usual, length, false);
    } else if (vasprintf(&text, format, arguments) >= 0) {
        write_escaped(out, text);
        free(text);
    } else {
        out->out_of_memory = true;
    }
}

void write_format(struct writer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_format_list(out, format, arguments);
    va_end(arguments);
}

void write_line(struct writer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_format_list(out, format, arguments);
    va_end(arguments);
    write_literal(out, "\n");
}

void write_style(struct writer *out, enum style style) {
    static const char *const SEQUENCES[] = {
        [STYLE_PLAIN] = "\033[0m",        [STYLE_HEADING] = "\033[1m",
        [STYLE_FAINT] = "\033[2m",        [STYLE_ALERT] = "\033[1;31m",
        [STYLE_INTERPRETED] = "\033[33m", [STYLE_COMPILED] = "\033[32m",
        [STYLE_INLINED] = "\033[36m",     [STYLE_STUB] = "\033[35m",
        [STYLE_NATIVE] = "\033[34m",
    };
    if (out->color)
        write_literal(out, SEQUENCES[style]);
}

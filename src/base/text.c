#include "base/text.h"

#include "base/cursor.h"
#include "base/util.h"

#define REPLACEMENT 0xfffd

/* Takes one code point, or one surrogate, from a cursor that is not empty. */
typedef uint32_t (*decoder)(struct cursor *input);

static uint32_t next_latin1(struct cursor *input) {
    return cursor_byte(input);
}

static uint32_t next_utf16(struct cursor *input) {
    uint32_t unit = (uint32_t)cursor_number(input, 2);
    return input->failed ? REPLACEMENT : unit;
}

static uint32_t next_modified_utf8(struct cursor *input) {
    static const uint32_t SMALLEST[] = {0, 0x80, 0x800, 0x10000};
    uint8_t lead = cursor_byte(input);
    if (lead < 0x80)
        return lead;
    if (lead < 0xc0 || lead > 0xf4)
        return REPLACEMENT;
    unsigned following = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
    uint32_t point = lead & (0x3fU >> following);
    for (unsigned i = 0; i < following; i++) {
        if (!input->left || (*input->next & 0xc0) != 0x80)
            return REPLACEMENT;
        point = point << 6 | (cursor_byte(input) & 0x3fU);
    }
    bool is_overlong = point < SMALLEST[following] && (point || following > 1);
    return is_overlong || point > 0x10ffff ? REPLACEMENT : point;
}

static uint32_t next_utf8(struct cursor *input) {
    return next_modified_utf8(input) ?: REPLACEMENT;
}

static uint32_t next_character(struct cursor *input, decoder next) {
    uint32_t point = next(input);
    if (point >= 0xd800 && point < 0xdc00 && input->left) {
        struct cursor ahead = *input;
        uint32_t low = next(&ahead);
        if (low >= 0xdc00 && low < 0xe000) {
            *input = ahead;
            return 0x10000 + ((point - 0xd800) << 10) + (low - 0xdc00);
        }
    }
    return point >= 0xd800 && point < 0xe000 ? REPLACEMENT : point;
}

static char *put_utf8(char *out, uint32_t point) {
    static const uint8_t LEAD[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned following = point >= 0x10000 ? 3 : point >= 0x800 ? 2 : point >= 0x80 || !point;
    *out++ = (char)(LEAD[following] | point >> (6 * following));
    while (following--)
        *out++ = (char)(0x80 | (point >> (6 * following) & 0x3f));
    return out;
}

static bool is_ascii(const uint8_t *bytes, size_t size) {
    size_t plain = 0;
    while (plain < size && (int8_t)bytes[plain] > 0)
        plain++;
    return plain == size;
}

static const char *convert(struct arena *arena, const void *bytes, size_t size, decoder next) {
    AUTO_FREE char *text = reallocarray(NULL, size + 1, 3); /* U+FFFD takes three bytes */
    if (!text)
        return "";
    char *out = text;
    for (struct cursor input = cursor_over(bytes, size); input.left && !input.failed;)
        out = put_utf8(out, next_character(&input, next));
    *out = '\0';
    return arena_string(arena, text);
}

/* For the encodings that leave ASCII as it is, which nearly every name is in. */
static const char *convert_bytes(struct arena *arena, const void *bytes, size_t size,
                                 decoder next) {
    char *same = size && is_ascii(bytes, size) ? arena_alloc(arena, size + 1) : NULL;
    return same ? memcpy(same, bytes, size) : convert(arena, bytes, size, next);
}

const char *text_from_utf8(struct arena *arena, const void *bytes, size_t size) {
    return convert_bytes(arena, bytes, size, next_utf8);
}

const char *text_from_modified_utf8(struct arena *arena, const void *bytes, size_t size) {
    return convert_bytes(arena, bytes, size, next_modified_utf8);
}

const char *text_from_latin1(struct arena *arena, const void *bytes, size_t size) {
    return convert_bytes(arena, bytes, size, next_latin1);
}

const char *text_from_utf16(struct arena *arena, const void *bytes, size_t size) {
    return convert(arena, bytes, size, next_utf16);
}

#include "formats/hs_err/lines.h"

#include <ctype.h>
#include <yajl/yajl_tree.h>

#include "formats/hs_err/hs_err.h"

static const uint8_t *find(struct cursor text, const char *part) {
    return text.left ? memmem(text.next, text.left, part, strlen(part)) : NULL;
}

static struct cursor from(struct cursor text, const uint8_t *place) {
    return cursor_over(place, text.left - (size_t)(place - text.next));
}

static const uint8_t *start_of_line(struct cursor text, const uint8_t *place) {
    const uint8_t *newline = memrchr(text.next, '\n', (size_t)(place - text.next));
    return newline ? newline + 1 : text.next;
}

/* One search finds both sentences, so that a log of many reports is read only once. */
static const uint8_t *find_sentence(struct cursor text) {
    static const char *const STARTS[] = {"# A fatal error has been detected by",
                                         "# There is insufficient memory for"};
    for (const uint8_t *end; (end = find(text, " the Java Runtime Environment"));
         text = from(text, end + 1))
        for (size_t i = 0; i < COUNT_OF(STARTS); i++) {
            size_t length = strlen(STARTS[i]);
            if ((size_t)(end - text.next) >= length && memcmp(end - length, STARTS[i], length) == 0)
                return end - length;
        }
    return NULL;
}

struct cursor hs_err_take_part(struct cursor *text) {
    const uint8_t *first_end = text->left ? memchr(text->next, '\n', text->left) : NULL;
    const uint8_t *next = first_end ? find_sentence(from(*text, first_end)) : NULL;
    struct cursor part = *text;
    if (next)
        part.left = (size_t)(start_of_line(*text, next) - text->next);
    cursor_take(text, part.left);
    return part;
}

bool hs_err_has_banner(struct cursor part) {
    return find_sentence(part);
}

static char *unwrap_json(struct report_lines *lines) {
    yajl_val object = yajl_tree_parse(lines->buffer, NULL, 0);
    yajl_val value = yajl_tree_get(object, (const char *[]){lines->json_key, NULL}, yajl_t_string);
    (void)snprintf(lines->buffer, sizeof lines->buffer, "%s", YAJL_GET_STRING(value) ?: "");
    yajl_tree_free(object);
    return lines->buffer;
}

static bool is_mark(const struct report_lines *lines, const char *at) {
    return (lines->mark ? *at == lines->mark : !isspace((unsigned char)*at)) &&
           (!lines->mark_precedes_blank || !at[1] || isspace((unsigned char)at[1]));
}

/* Takes the key of the string in which the prefix ends. */
static bool learn_json_key(struct report_lines *lines, const char *prefix) {
    const char *end = *prefix == '{' ? find_last(prefix, "\":\"") : NULL;
    const char *quote = end ? memrchr(prefix, '"', (size_t)(end - prefix)) : NULL;
    if (quote)
        (void)snprintf(lines->json_key, sizeof lines->json_key, "%.*s", (int)(end - quote - 1),
                       quote + 1);
    return quote && strlen(end) == 3;
}

static void learn_prefix(struct report_lines *lines, const uint8_t *begin, const uint8_t *end) {
    size_t size = MIN((size_t)(end - begin), sizeof lines->buffer - 1);
    char *prefix = memcpy(lines->buffer, begin, size);
    prefix[size] = '\0';
    skip_text((const char **)&prefix, "\xef\xbb\xbf");
    if (learn_json_key(lines, prefix))
        return;
    *lines->json_key = '\0';
    size_t length = strlen(prefix);
    for (; length && isspace((unsigned char)prefix[length - 1]); length--)
        lines->mark_precedes_blank = true;
    if (length && !(lines->mark_precedes_blank && isalnum((unsigned char)prefix[length - 1])))
        lines->mark = prefix[length - 1];
    for (size_t i = 0; i < length; i++)
        lines->mark_count += is_mark(lines, prefix + i);
}

void report_lines_open(struct report_lines *lines, struct cursor text) {
    const uint8_t *sentence = find_sentence(text);
    const uint8_t *known = sentence ?: find(text, "Dynamic libraries:");
    *lines = (struct report_lines){.rest = text, .has_banner = sentence};
    if (known)
        learn_prefix(lines, start_of_line(text, known), known);
}

static char *without_prefix(struct report_lines *lines) {
    if (*lines->json_key)
        return unwrap_json(lines);
    char *at = lines->buffer;
    size_t count = 0;
    for (; *at && count < lines->mark_count; at++)
        count += is_mark(lines, at);
    return at;
}

char *report_lines_next(struct report_lines *lines) {
    struct cursor *rest = &lines->rest;
    if (!rest->left)
        return NULL;
    const uint8_t *newline = memchr(rest->next, '\n', rest->left);
    size_t size = newline ? (size_t)(newline - rest->next) : rest->left;
    size_t kept = MIN(size, sizeof lines->buffer - 1);
    memcpy(lines->buffer, cursor_take(rest, size + (newline != NULL)), kept);
    lines->buffer[kept] = '\0';
    char *line = without_prefix(lines);
    line += after_blanks(line) - line;
    char *end = line + strlen(line);
    /* A name or a number may have been cut short, but a frame's library is whole at its bracket. */
    if (!newline && !*lines->json_key)
        end = strstr(line, "+0x") && strchr(line, ']') ? strchr(line, ']') + 1 : line;
    while (end > line && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return line;
}

bool skip_text(const char **at, const char *text) {
    bool is_there = starts_with(*at, text);
    *at += is_there ? strlen(text) : 0;
    return is_there;
}

bool take_number(const char **at, int base, uint64_t *value) {
    char *end;
    if (!isxdigit((unsigned char)**at) && **at != '-')
        return false;
    *value = strtoull(*at, &end, base);
    bool has_digits = end != *at;
    *at = end;
    return has_digits;
}

const char *text_after(const char *line, const char *label) {
    const char *found = strstr(line, label);
    return found ? found + strlen(label) : NULL;
}

uint64_t number_after(const char *line, const char *label, int base) {
    const char *at = text_after(line, label);
    uint64_t value;
    return at && take_number(&at, base, &value) ? value : 0;
}

const char *find_last(const char *text, const char *part) {
    const char *last = NULL;
    for (; (text = strstr(text, part)); text++)
        last = text;
    return last;
}

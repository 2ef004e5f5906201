#include "analysis/values/expression.h"

#include <ctype.h>
#include <errno.h>

#include "base/text.h"
#include "base/writer.h"

#define MAX_EXPRESSION 65536
#define SPACES " \t\r\n"

struct parser {
    const char *next;
    struct expression *expression;
    struct arena *arena;
    struct error *error;
};

static size_t position(const struct parser *parser) {
    return (size_t)(parser->next - parser->expression->text);
}

static bool expected(const struct parser *parser, const char *what) {
    size_t done = position(parser), shown = MIN(done, 200);
    return error_set(parser->error, ERROR_BAD_INPUT, "expected %s %s%.*s%s", what,
                     done ? "after " : "at the start of ", done ? (int)shown : 200,
                     parser->next - shown, done || *parser->next ? "" : "an empty expression");
}

static bool accept(struct parser *parser, char character) {
    const char *next = parser->next + strspn(parser->next, SPACES);
    if (*next == character)
        parser->next = next + (character != '\0');
    return *next == character;
}

static const char *take_name(struct parser *parser) {
    const char *begin = parser->next + strspn(parser->next, SPACES), *end = begin;
    while (isalnum((unsigned char)*end) || *end == '_' || *end == '$' || *end & 0x80)
        end++;
    if (end == begin)
        return NULL;
    parser->next = end;
    return arena_printf(parser->arena, "%.*s", (int)(end - begin), begin);
}

static bool is_hex(const char *text, size_t digits) {
    return strspn(text, "0123456789abcdefABCDEF") >= digits;
}

/* Java's escapes, and those that we print. It moves past the escape, which may be several. */
static void take_escape(struct parser *parser, struct writer *out) {
    static const char LETTERS[] = "ntrbf", MEANINGS[] = "\n\t\r\b\f";
    uint16_t units[2];
    size_t count = 0;
    for (const char *at; count < COUNT_OF(units) && *(at = parser->next) == '\\';) {
        size_t digits = at[1] == 'u' ? 4 : at[1] == 'x' ? 2 : 0;
        char hex[5] = "";
        if (!digits || !is_hex(at + 2, digits))
            break;
        units[count++] = (uint16_t)strtoul(memcpy(hex, at + 2, digits), NULL, 16);
        parser->next += 2 + digits;
        if ((units[0] & 0xfc00) != 0xd800)
            break;
    }
    if (!count && parser->next[1] >= '0' && parser->next[1] <= '7') {
        const char *end = parser->next + (parser->next[1] <= '3' ? 4 : 3);
        for (units[count++] = 0;
             ++parser->next < end && *parser->next >= '0' && *parser->next <= '7';)
            units[0] = (uint16_t)(units[0] * 8 + *parser->next - '0');
    }
    if (count) {
        write_literal(out, text_from_utf16(parser->arena, units, count * sizeof *units));
        return;
    }
    const char *letter = strchr(LETTERS, parser->next[1]);
    write_bytes(out, letter ? &MEANINGS[letter - LETTERS] : parser->next + 1, 1);
    parser->next += 2;
}

/* Up to and with `closing`. The quotes are optional, since a shell may have taken them. */
static bool take_key(struct parser *parser, char closing, struct map_key *key) {
    char quote = (char)(accept(parser, '"') ? '"' : accept(parser, '\'') ? '\'' : 0);
    AUTO_WRITER struct writer text = {0};
    parser->next += quote ? 0 : strspn(parser->next, SPACES);
    while (*parser->next && *parser->next != (quote ?: closing))
        if (quote && *parser->next == '\\' && parser->next[1])
            take_escape(parser, &text);
        else
            write_bytes(&text, parser->next++, 1);
    while (!quote && text.size && strchr(SPACES, text.bytes[text.size - 1]))
        text.size--;
    if (quote ? !accept(parser, quote) : !text.size)
        return expected(parser, quote ? "a closing quote" : "a number or a text in quotes");
    *key = (struct map_key){arena_string(parser->arena, writer_string(&text)), .is_quoted = quote};
    char *end;
    errno = 0;
    key->number = strtoll(key->text, &end, strncasecmp(key->text, "0x", 2) == 0 ? 16 : 10);
    key->is_long = strcasecmp(end, "L") == 0;
    key->is_number = !quote && !errno && end != key->text && (!*end || key->is_long);
    return accept(parser, closing) || expected(parser, closing == ']' ? "]" : ")");
}

static bool add_step(struct parser *parser, struct path_step step) {
    step.end = position(parser);
    return ARENA_APPEND(parser->arena, &parser->expression->steps, step) ||
           error_no_memory(parser->error);
}

/* The dotted names at the start, and any choice among the classes of that name. */
static bool take_names(struct parser *parser) {
    struct expression *expression = parser->expression;
    for (const char *before = parser->next;
         !expression->name_count || accept(parser, '.') || accept(parser, '/');
         before = parser->next) {
        const char *name = take_name(parser);
        if (!name)
            return expected(parser, "a name");
        if (expression->name_count && accept(parser, '(')) {
            parser->next = before;
            return true;
        }
        if (!add_step(parser, (struct path_step){PATH_FIELD, .name = name}))
            return false;
        expression->name_count++;
    }
    if (!accept(parser, '@'))
        return true;
    char *end;
    expression->choice = strtoull(parser->next, &end, 0);
    if (!expression->choice)
        return expected(parser, "a number from 1 on, or the address of a class,");
    parser->next = end;
    expression->steps.items[expression->name_count - 1].end = position(parser);
    return true;
}

static bool take_origin(struct parser *parser) {
    struct expression *expression = parser->expression;
    const char *name = take_name(parser);
    struct map_key key = {0};
    if (!name)
        return expected(parser, "a class, a variable or an address");
    const char *digits = name + (strncasecmp(name, "0x", 2) == 0 ? 2 : 0);
    size_t length = strlen(digits);
    if (length && length <= 16 && is_hex(digits, length) &&
        (isdigit((unsigned char)*name) || (length >= 8 && strpbrk(name, "0123456789")))) {
        expression->origin = ORIGIN_ADDRESS;
        expression->address = strtoull(digits, NULL, 16);
        return true;
    }
    if (!accept(parser, '(')) {
        parser->next = expression->text;
        return take_names(parser);
    }
    if (strcmp(name, "thread") == 0) {
        expression->origin = ORIGIN_THREAD;
        return take_key(parser, ')', &key) && (expression->thread = key.text);
    }
    if (strcmp(name, "instances") != 0)
        return error_set(parser->error, ERROR_BAD_INPUT,
                         "there is no function %.80s: there are instances(CLASS) and "
                         "thread(\"NAME\")",
                         name);
    expression->origin = ORIGIN_INSTANCES;
    bool is_quoted = accept(parser, '"');
    return take_names(parser) &&
           (((!is_quoted || accept(parser, '"')) && accept(parser, ')')) || expected(parser, ")"));
}

static bool take_step(struct parser *parser, struct path_step *step) {
    if (accept(parser, '[')) {
        step->kind = PATH_KEY;
        return take_key(parser, ']', &step->key);
    }
    if (!accept(parser, '.'))
        return expected(parser, ".FIELD, [KEY] or the end");
    if (!(step->name = take_name(parser)))
        return expected(parser, "a field's name");
    if (!accept(parser, '('))
        return true;
    step->kind = PATH_SIZE;
    if (strcmp(step->name, "size") != 0 && strcmp(step->name, "length") != 0)
        return error_set(parser->error, ERROR_BAD_INPUT,
                         "%.80s() cannot be called, since no code runs in the JVM: use a field, "
                         "[KEY] or size()",
                         step->name);
    return accept(parser, ')') || expected(parser, ")");
}

bool expression_parse(const char *text, struct arena *arena, struct expression *expression,
                      struct error *error) {
    text += strspn(text, SPACES);
    size_t length = strlen(text);
    while (length && strchr(SPACES ";", text[length - 1]))
        length--;
    if (length > MAX_EXPRESSION)
        return error_set(error, ERROR_BAD_INPUT, "an expression may have at most %d bytes",
                         MAX_EXPRESSION);
    *expression = (struct expression){.text = text_from_utf8(arena, text, length)};
    struct parser parser = {expression->text, expression, arena, error};
    if (!take_origin(&parser))
        return false;
    expression->origin_end = position(&parser);
    while (!accept(&parser, '\0')) {
        struct path_step step = {0};
        if (!take_step(&parser, &step) || !add_step(&parser, step))
            return false;
    }
    return true;
}

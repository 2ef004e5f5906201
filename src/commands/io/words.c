#include "commands/io/words.h"

#include "commands/io/console.h"

static bool is_among(char character, const char *set) {
    return character && strchr(set, character);
}

static bool is_protectable(char character) {
    return is_among(character, " \"'\\");
}

/* "#12" is a thread's Java id. */
static bool starts_comment(const char *text, bool is_first_word) {
    return *text == '#' && (is_first_word || !text[1] || is_among(text[1], BLANKS "#"));
}

/* In a C++ name, such as "A<B<C> >::f", a '>' closes a template and redirects nothing. */
static void count_templates(const char *word, const char *end, char next, unsigned *depth) {
    size_t length = (size_t)(end - word), name = strlen("operator");
    length -= length && end[-1] == '<';
    bool is_operator = length >= name && memcmp(word + length - name, "operator", name) == 0;
    if (next == '<' && !is_operator)
        ++*depth;
    else if (next == '>' && *depth)
        --*depth;
}

/* The length of "[...]" or "(...)", within which a quoted text may hold anything. */
static size_t bracket_length(const char *text) {
    char closing = *text == '[' ? ']' : ')', quote = 0;
    size_t length = 1;
    for (; text[length] && (quote || text[length] != closing); length++)
        if (quote && text[length] == '\\' && text[length + 1])
            length++;
        else if (text[length] == quote)
            quote = 0;
        else if (!quote && is_among(text[length], "\"'"))
            quote = text[length];
    return length + (text[length] != '\0');
}

const char *last_expression(const char *line) {
    const char *last = line;
    while (*line) {
        last = is_among(*line, BLANKS) ? line + 1 : last;
        line += is_among(*line, "[(") ? bracket_length(line) : 1;
    }
    return last;
}

/* Copies one word and returns what follows it, or NULL if a quote is left open. */
static const char *copy_word(const char *next, char *word, bool keeps_brackets,
                             unsigned *template_depth) {
    char quote = 0, *end = word;
    for (; *next && (quote || !is_among(*next, BLANKS)); next++) {
        if (!quote)
            count_templates(word, end, *next, template_depth);
        if (keeps_brackets && !quote && is_among(*next, "[(")) {
            size_t length = bracket_length(next);
            end = mempcpy(end, next, length);
            next += length - 1;
        } else if (*next == '\\' && is_protectable(next[1])) {
            *end++ = *++next;
        } else if (*next == quote) {
            quote = 0;
        } else if (!quote && is_among(*next, "\"'")) {
            quote = *next;
        } else {
            *end++ = *next;
        }
    }
    *end = '\0';
    return quote ? NULL : next;
}

/* `words` ends with those that follow the operator, which is the `first` of them. */
static bool take_redirection(struct words *words, int first, struct redirection *redirection) {
    if (words->count != first + 1)
        return console_error("> and >> take one file, at the end of the line");
    redirection->path = words->items[first];
    words->items[words->count = first] = NULL;
    return first || console_error("> and >> need a command before them");
}

bool split_words(const char *line, bool has_expressions, struct arena *arena, struct words *words,
                 struct redirection *redirection) {
    size_t length = strlen(line);
    char *storage = arena_alloc(arena, length + 1);
    *words = (struct words){.items = arena_array(arena, length / 2 + 2, sizeof(char *))};
    *redirection = (struct redirection){0};
    if (!storage || !words->items)
        return console_error("out of memory");
    int file_word = -1;
    unsigned template_depth = 0;
    for (const char *next = line;;) {
        next += strspn(next, BLANKS);
        if (*next == '>' && file_word < 0 && !template_depth) {
            file_word = words->count;
            redirection->appends = next[1] == '>';
            next += 1 + redirection->appends;
            continue;
        }
        if (!*next || starts_comment(next, words->count == 0))
            return file_word < 0 || take_redirection(words, file_word, redirection);
        next = copy_word(next, storage, has_expressions && file_word < 0, &template_depth);
        if (!next)
            return console_error("a quote is not closed");
        words->items[words->count++] = storage;
        storage += strlen(storage) + 1;
    }
}

bool words_add(struct words *words, struct arena *arena, const char *word) {
    size_t count = (size_t)words->count;
    if (powerof2(count)) { /* which is when the array is full */
        char **larger = arena_array(arena, 2 * count + 2, sizeof *larger);
        if (!larger)
            return false;
        words->items = count ? memcpy(larger, words->items, count * sizeof *larger) : larger;
    }
    words->items[words->count++] = (char *)word;
    return true;
}

const char *expand_home(struct arena *arena, const char *path) {
    const char *home = getenv("HOME");
    bool is_in_home = home && (is_word(path, "~") || starts_with(path, "~/"));
    return is_in_home ? arena_printf(arena, "%s%s", home, path + 1) : path;
}

const char *join_words(struct arena *arena, struct words words, int first) {
    AUTO_WRITER struct writer joined = {0};
    for (int i = first; i < words.count; i++) {
        write_literal(&joined, i > first ? " " : "");
        write_literal(&joined, words.items[i]);
    }
    return arena_string(arena, writer_string(&joined));
}

void write_quoted_word(struct writer *out, const char *text, int open_quote) {
    for (; *text; text++) {
        bool is_special = open_quote ? *text == open_quote : is_protectable(*text);
        if (*text == '\\')
            is_special = !text[1] || is_protectable(text[1]);
        if (is_special)
            write_literal(out, "\\");
        write_bytes(out, text, 1);
    }
}

bool is_word(const char *word, const char *expected) {
    return strcmp(word, expected) == 0;
}

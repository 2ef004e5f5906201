#include "commands/memory/mentions.h"

#include <ctype.h>
#include <limits.h>

#include "commands/framework/arguments.h"

#define LONGEST_WORD (sizeof "0x" + 16)
#define LONGEST_PATH 1024
/* Without 0x, shorter ones are mostly sizes, hashes and words. */
#define FEWEST_BARE_DIGITS 10
#define FEWEST_DIGITS 5

static bool is_in_word(char character) {
    return isalnum((unsigned char)character) || character == '_' || character == '$';
}

static bool is_in_path(char character) {
    return is_in_word(character) || (character && strchr(".+-/@~", character)) || character & 0x80;
}

static size_t start_of_path(const struct text_piece *piece, size_t end) {
    size_t begin = end;
    while (begin && end - begin < LONGEST_PATH && is_in_path(piece->text[begin - 1]))
        begin--;
    return begin;
}

/* The letter that ends an escape sequence is no part of the word after it. */
static size_t skip_colour(const struct text_piece *piece, size_t begin) {
    size_t end = begin;
    while (end < piece->size && piece->text[end] && strchr("[;0123456789", piece->text[end]))
        end++;
    return end > begin && end < piece->size && isalpha((unsigned char)piece->text[end]) ? end + 1
                                                                                        : begin;
}

/* A program has no suffix to be known by, so it counts only in hs_err's brackets. */
static void find_library(const struct text_piece *piece, size_t plus, struct mention *mention) {
    const char *text = piece->text;
    size_t begin = start_of_path(piece, plus);
    bool is_closed = mention->end < piece->size && text[mention->end] == ']';
    const char *bracket =
        is_closed ? memrchr(text + plus - MIN(plus, NAME_MAX), '[', MIN(plus, NAME_MAX)) : NULL;
    size_t inside = bracket ? (size_t)(bracket - text) + 1 : plus;
    bool is_bracketed = inside == begin;
    /* A frame's library may have spaces in its name. */
    if (bracket && inside >= 4 && inside < begin && memcmp(bracket - 3, "C  ", 3) == 0 &&
        !memchr(bracket, ']', plus - inside))
        begin = inside, is_bracketed = true;
    if (begin == plus || !(is_bracketed || memmem(text + begin, plus - begin, ".so", 3)))
        return;
    mention->library = begin;
    mention->library_length = plus - begin;
    mention->end += is_bracketed;
}

static bool note_if_address(struct text_piece *piece, size_t begin, size_t end) {
    char word[LONGEST_WORD] = "";
    if (end - begin >= sizeof word || (begin == 0 && piece->starts_within_word))
        return true;
    memcpy(word, piece->text + begin, end - begin);
    bool is_marked = strncasecmp(word, "0x", 2) == 0;
    const char *digits = is_marked ? word + 2 : word;
    struct mention mention = {end, .may_be_decimal = !word[strspn(word, "0123456789")]};
    if (is_marked && begin && piece->text[begin - 1] == '+')
        find_library(piece, begin - 1, &mention);
    size_t fewest = mention.library_length ? 1 : is_marked ? FEWEST_DIGITS : FEWEST_BARE_DIGITS;
    return strlen(digits) < fewest || !read_number(digits, 16, &mention.value) ||
           ARRAY_APPEND(&piece->mentions, &mention, 1);
}

bool find_mentions(struct text_piece *piece) {
    size_t path = start_of_path(piece, piece->size);
    piece->mentions.count = 0;
    piece->finished = piece->size;
    if (!piece->is_last && piece->size - path < LONGEST_PATH)
        piece->finished = path - (path && piece->text[path - 1] == '[');
    for (size_t begin = 0, end = 0; begin < piece->finished; begin = ++end) {
        if (begin && piece->text[begin - 1] == '\033')
            begin = end = skip_colour(piece, begin);
        while (end < piece->size && is_in_word(piece->text[end]))
            end++;
        if (end == piece->size && !piece->is_last && end - begin < LONGEST_WORD)
            piece->finished = begin;
        else if (!note_if_address(piece, begin, end))
            return false;
    }
    return true;
}

void drop_finished(struct text_piece *piece) {
    if (piece->finished)
        piece->starts_within_word = is_in_word(piece->text[piece->finished - 1]);
    piece->size -= piece->finished;
    memmove(piece->text, piece->text + piece->finished, piece->size);
}

#include "render/folded_name.h"

/* The size of the blank that ends the text, or 0. Controls have been escaped. */
static size_t final_blank(const char *text, size_t size) {
    static const char *const BLANKS[] = {" ",      "\u00a0", "\u1680", "\u2000", "\u2001", "\u2002",
                                         "\u2003", "\u2004", "\u2005", "\u2006", "\u2007", "\u2008",
                                         "\u2009", "\u200a", "\u202f", "\u205f", "\u3000"};
    for (size_t i = 0; i < COUNT_OF(BLANKS); i++) {
        size_t length = strlen(BLANKS[i]);
        if (length <= size && memcmp(text + size - length, BLANKS[i], length) == 0)
            return length;
    }
    return 0;
}

/* Perl knows the digits of every script. */
static bool may_be_in_number(char byte) {
    return (byte >= '0' && byte <= '9') || byte == '.' || byte & 0x80;
}

void protect_folded_name(struct writer *out, size_t start) {
    if (out->size == start)
        return;
    char *name = out->bytes + start;
    size_t size = out->size - start;
    for (size_t i = 0; i < size; i++)
        if (name[i] == ';')
            name[i] = ':';
    /* flamegraph.pl strips a suffix such as _[j], and takes it for the kind of frame. */
    if (size >= 4 && memcmp(name + size - 4, "_[", 2) == 0 && name[size - 1] == ']')
        name[size - 4] = '-';
    /* It takes a last word that is a number for the first count of a differential profile. */
    size_t word = size;
    while (word && !final_blank(name, word) && may_be_in_number(name[word - 1]))
        word--;
    size_t blank = final_blank(name, word);
    if (!blank)
        return;
    name[word - blank] = '_';
    memmove(name + word - blank + 1, name + word, size - word);
    out->size -= blank - 1;
}

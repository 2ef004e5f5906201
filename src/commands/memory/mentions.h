/* The addresses that a text mentions: 0x7f3a0d8a1c40, or libjvm.so+0x6ae026. */
#pragma once

#include "base/array.h"
#include "base/cursor.h"

struct mention {
    size_t end;     /* where its label goes */
    uint64_t value; /* an address, or an offset in the library */
    size_t library; /* where that name or path begins */
    size_t library_length;
    bool may_be_decimal;
};

struct text_piece {
    char *text;
    size_t size;
    bool starts_within_word, is_last;
    ARRAY_OF(struct mention) mentions;
    size_t finished; /* all the text but a last word that may have more to come */
};

/* Sets `mentions` and `finished`. False without memory. */
bool find_mentions(struct text_piece *piece);

/* Leaves only what is not finished. */
void drop_finished(struct text_piece *piece);

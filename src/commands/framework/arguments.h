/* The values of operands and options. The parse_ functions report their own errors. */
#pragma once

#include "commands/io/words.h"

/* Digits alone: no sign, no prefix and no overflow. Silent. */
bool read_number(const char *text, int base, uint64_t *value);

/* Hexadecimal, with or without 0x, and with any blanks around it. */
bool parse_address(const char *text, uint64_t *address);

/* A decimal number from `least` to `largest`. `what` names it in the error. */
bool parse_number_from(uint64_t least, const char *text, const char *what, uint64_t largest,
                       uint64_t *value);

static inline bool parse_positive(const char *text, const char *what, uint64_t largest,
                                  uint64_t *value) {
    return parse_number_from(1, text, what, largest, value);
}

/* "500ms", "2s", "1.5m"; seconds without a unit. */
bool parse_duration(const char *text, uint64_t *microseconds);

/* The position of `text` in `choices`, which are written "a|b|c". */
bool parse_choice(const char *text, const char *what, const char *choices, int *position);

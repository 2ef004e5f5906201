#include "base/suggestion.h"

#include <ctype.h>

#include "base/util.h"

#define LONGEST 64

static bool is_same(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t count_slips(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t slips[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            size_t least = i + j;
            if (i && j) {
                least = MIN(slips[i - 1][j], slips[i][j - 1]) + 1;
                least = MIN(least, slips[i - 1][j - 1] + !is_same(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && is_same(a[i - 1], b[j - 2]) && is_same(a[i - 2], b[j - 1]))
                least = MIN(least, slips[i - 2][j - 2] + 1);
            slips[i][j] = least;
        }
    return slips[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *known) {
    size_t length = strlen(suggestion->typed), known_length = strlen(known);
    if (!length || length > LONGEST || known_length > LONGEST)
        return;
    size_t distance = count_slips(suggestion->typed, length, known, known_length);
    bool is_near = distance <= (length + 1) / 3 || !strncasecmp(known, suggestion->typed, length);
    if (is_near && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = known;
        suggestion->distance = distance;
    }
}

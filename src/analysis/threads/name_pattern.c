#include "analysis/threads/name_pattern.h"

#include <ctype.h>
#include <string.h>

const char *name_pattern(struct arena *arena, const char *name) {
    char *pattern = arena_alloc(arena, strlen(name) + 1), *out = pattern;
    for (const char *at = name; out && *at;) {
        size_t digits = strspn(at, "0123456789");
        bool is_abbreviation =
            digits == 1 && at == name + 1 && isupper((unsigned char)*name) && at[1] == ' ';
        bool is_number = digits && !is_abbreviation;
        *out++ = *(is_number ? "*" : at);
        at += is_number ? digits : 1;
    }
    return pattern && *pattern ? pattern : "(without a name)";
}

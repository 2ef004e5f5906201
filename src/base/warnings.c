#include "base/warnings.h"

#include <limits.h>
#include <stdarg.h>

#include "base/util.h"

#define MAX_WARNINGS 1000

void warnings_add(struct warnings *warnings, const char *format, ...) {
    char text[PATH_MAX + 512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < warnings->all.count; i++)
        if (strcmp(warnings->all.items[i], text) == 0)
            return;
    const char **slot = warnings->all.count < MAX_WARNINGS ? ARRAY_PUSH(&warnings->all) : NULL;
    if (slot)
        *slot = arena_string(&warnings->arena, text);
}

const char *warnings_take(struct warnings *warnings) {
    return warnings->taken < warnings->all.count ? warnings->all.items[warnings->taken++] : NULL;
}

void warnings_clear(struct warnings *warnings) {
    free(warnings->all.items);
    arena_clear(&warnings->arena);
    *warnings = (struct warnings){0};
}

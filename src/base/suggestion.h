/* The known word that a mistyped one is nearest to. */
#pragma once

#include <stddef.h>

/* Set `typed`, zero the rest, and offer each known word. */
struct suggestion {
    const char *typed;
    const char *nearest; /* NULL if none is near enough */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *known);

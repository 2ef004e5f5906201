/* Numbers as people read them. Use `.text` within the expression that makes the call. */
#pragma once

#include <stdint.h>

struct quantity {
    char text[32];
};

/* "10,700" */
struct quantity spell_count(uint64_t count);

/* "512 bytes", "1 MiB", "1.5 GiB" */
struct quantity spell_size(uint64_t bytes);

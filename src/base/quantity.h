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

/* "350 ms", "2.1 s", "12 min 5 s", "3 h 20 min", "2 d 4 h" */
struct quantity spell_duration(uint64_t microseconds);

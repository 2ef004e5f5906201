#include "compat/clhsdb/memory_words.h"

#include "compat/clhsdb/location_text.h"

void write_memory_words(struct writer *out, const struct memory_words *words, size_t per_line) {
    for (size_t i = 0; i < words->count; i++) {
        if (i % per_line == 0) {
            write_address(out, words->address + i * WORD);
            write_literal(out, ":");
        }
        write_literal(out, " ");
        write_address(out, words->values[i]);
        if (words->locations && words->locations[i].kind != LOCATION_UNKNOWN) {
            write_literal(out, " ");
            write_location_summary(out, &words->locations[i]);
        }
        if ((i + 1) % per_line == 0 || i + 1 == words->count)
            write_literal(out, "\n");
    }
}

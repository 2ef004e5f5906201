#include "analysis/addresses/words.h"

bool memory_words_read(struct debuggee *debuggee, struct memory_words *words, struct error *error) {
    size_t wanted = words->count;
    if (debuggee_read(debuggee, words->address, words->values, wanted * WORD, error))
        return true;
    for (words->count = 0; words->count < wanted; words->count++)
        if (!debuggee_read(debuggee, words->address + words->count * WORD,
                           &words->values[words->count], WORD, error))
            return false;
    return true;
}

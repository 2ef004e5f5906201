/*
 * Pieces of the arguments and the environment are left on stacks by whatever has copied them, even
 * by the dynamic loader when it saves the vector registers.
 */
#include "analysis/snapshot/snapshot_parts.h"

#define MOST_TEXT_BYTES (2 * MIB)

/* A pointer has two zero bytes, so it is never taken for text. */
static bool is_text(const uint8_t *word) {
    size_t zeros = 0;
    for (size_t i = 0; i < WORD; i++)
        zeros += !word[i];
    return zeros < 2;
}

/* Each run of eight bytes, wherever it begins. */
static bool collect_words(struct snapshot *snapshot, struct address_map *words) {
    uint64_t begin = start_of_environment(snapshot), word;
    const struct mapping *stack = target_mapping_at(snapshot->files, begin);
    if (!stack || snapshot->files->snapshot)
        return true;
    size_t size = MIN(stack->range.end - begin, MOST_TEXT_BYTES);
    AUTO_FREE uint8_t *text = malloc(size);
    if (!text)
        return false;
    size = target_read_span(snapshot->files, begin, text, size).done;
    for (size_t at = 0; at + WORD <= size; at++) {
        memcpy(&word, text + at, WORD);
        if (is_text(text + at) && !address_map_put(words, word, snapshot))
            return false;
    }
    return true;
}

bool redact_stacks(struct debuggee *copy) {
    struct snapshot *snapshot = copy->target->snapshot;
    struct address_map words = {0};
    bool succeeded = collect_words(snapshot, &words);
    for (size_t i = 0; succeeded && i < copy->capture.threads.count; i++)
        recording_redact(snapshot->recording, copy->capture.threads.items[i].used_stack, &words);
    address_map_clear(&words);
    return succeeded;
}

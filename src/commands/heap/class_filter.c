#include "commands/heap/class_filter.h"

#include "base/quantity.h"

const struct command_option CLASS_FILTER_OPTIONS[] = {
    {"top", 0, "N", "only the first N rows", SETS_COUNT(struct class_filter, top, MOST_ROWS)},
    {0},
};

bool parse_class_filter(struct invocation *call) {
    ((struct class_filter *)call->options)->pattern =
        call->operands.count ? call->operands.items[0] : NULL;
    return true;
}

void note_rows_beyond(size_t count, uint64_t top) {
    if (top && count > top)
        console_note("--top has left out %s more.", spell_count(count - top).text);
}

bool class_not_found(const char *name, struct error *error) {
    return unless_clhsdb("class not found: %.200s", name) &&
           error_set(error, ERROR_NOT_FOUND, "class not found: %.200s", name);
}

#include "render/native_memory/tracked_output.h"

#include "base/quantity.h"

#define MOST_ROWS 8

static void write_row(struct writer *out, uint64_t bytes, const char *name) {
    write_line(out, "%12s  %s", spell_size(bytes).text, name);
}

void write_tracked_malloc(struct writer *out, const struct tracked_malloc *tracked) {
    if (!tracked->categories.count)
        return;
    write_literal(out, "\n");
    write_style(out, STYLE_HEADING);
    write_format(out, "The VM's own malloc: %s", spell_size(tracked->bytes).text);
    write_style(out, STYLE_PLAIN);
    write_literal(out, ", by Native Memory Tracking, resident or not.\n");
    uint64_t others = tracked->bytes;
    for (size_t i = 0; i < MIN(tracked->categories.count, MOST_ROWS); i++) {
        write_row(out, tracked->categories.items[i].bytes, tracked->categories.items[i].name);
        others -= tracked->categories.items[i].bytes;
    }
    if (others)
        write_row(out, others, "in smaller categories");
    if (tracked->has_untracked)
        write_line(out,
                   "%s %s more is in use and is not the VM's: native libraries have it, such "
                   "as JNI code and zlib.",
                   tracked->is_lower_bound ? "At least" : "About",
                   spell_size(tracked->untracked).text);
}

void json_tracked_malloc(yajl_gen json, const struct tracked_malloc *tracked) {
    if (!tracked->categories.count)
        return;
    JSON_OBJECT (json, "tracked_malloc") {
        json_unsigned(json, "bytes", tracked->bytes);
        json_unsigned(json, "count", tracked->count);
        if (tracked->has_untracked) {
            json_unsigned(json, "untracked", tracked->untracked);
            json_flag(json, "untracked_is_lower_bound", tracked->is_lower_bound);
        }
        JSON_ARRAY (json, "categories")
            for (size_t i = 0; i < tracked->categories.count; i++)
                JSON_OBJECT (json, NULL) {
                    json_string(json, "name", tracked->categories.items[i].name);
                    json_unsigned(json, "bytes", tracked->categories.items[i].bytes);
                }
    }
}

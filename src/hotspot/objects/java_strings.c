#include "hotspot/objects/java_strings.h"

#include "base/text.h"
#include "hotspot/objects/objects.h"

#define MAX_TEXT_BYTES (64 * KIB)

const char *array_text_up_to(struct view *view, uint64_t array, bool bytes_are_utf16,
                             uint64_t limit, struct arena *arena) {
    uint64_t klass = object_class(view, array);
    const char *type = class_name(view, klass);
    bool is_chars = type && strcmp(type, "[C") == 0;
    if (!is_chars && !(type && strcmp(type, "[B") == 0))
        return NULL;
    uint64_t size = MIN(array_length(view, array) << is_chars, limit);
    AUTO_FREE uint8_t *bytes = malloc(size + 1);
    if (!bytes || !memory_read(&view->memory, array + array_header_size(view, klass), bytes, size))
        return NULL;
    return is_chars || bytes_are_utf16 ? text_from_utf16(arena, bytes, size)
                                       : text_from_latin1(arena, bytes, size);
}

const char *string_text_up_to(struct view *view, uint64_t string, uint64_t limit) {
    if (!string ||
        object_class(view, string) != view_pointer(view, 0, view->layout->field.string_class))
        return NULL;
    return array_text_up_to(view, object_at(view, string, "value"),
                            number_at(view, string, "coder"), limit, view->arena);
}

const char *string_text(struct view *view, uint64_t string) {
    return string_text_up_to(view, string, MAX_TEXT_BYTES);
}

uint64_t string_bytes(struct view *view, uint64_t string) {
    uint64_t array = object_at(view, string, "value");
    return array_length(view, array) << class_is_named(view, object_class(view, array), "[C");
}

bool string_is_cut(struct view *view, uint64_t string) {
    return string_bytes(view, string) > MAX_TEXT_BYTES;
}

const char *array_text(struct view *view, uint64_t array, bool bytes_are_utf16,
                       struct arena *arena) {
    return array_text_up_to(view, array, bytes_are_utf16, MAX_TEXT_BYTES, arena);
}

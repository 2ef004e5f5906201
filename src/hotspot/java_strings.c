#include "hotspot/java_strings.h"

#include "base/text.h"
#include "hotspot/objects.h"

#define MAX_TEXT_BYTES (64 * KIB)

static const char *limited_text(struct jvm *jvm, uint64_t array, bool bytes_are_utf16,
                                uint64_t limit, struct arena *arena) {
    uint64_t klass = object_class(jvm, array);
    const char *type = class_name(jvm, klass);
    bool is_chars = type && strcmp(type, "[C") == 0;
    if (!is_chars && !(type && strcmp(type, "[B") == 0))
        return NULL;
    uint64_t size = MIN(array_length(jvm, array) << is_chars, limit);
    AUTO_FREE uint8_t *bytes = malloc(size + 1);
    if (!bytes || !memory_read(&jvm->memory, array + array_header_size(jvm, klass), bytes, size))
        return NULL;
    return is_chars || bytes_are_utf16 ? text_from_utf16(arena, bytes, size)
                                       : text_from_latin1(arena, bytes, size);
}

const char *string_text_up_to(struct jvm *jvm, uint64_t string, uint64_t limit) {
    if (!string || object_class(jvm, string) != jvm_pointer(jvm, 0, jvm->layout.field.string_class))
        return NULL;
    return limited_text(jvm, object_at(jvm, string, "value"), number_at(jvm, string, "coder"),
                        limit, &jvm->arena);
}

const char *string_text(struct jvm *jvm, uint64_t string) {
    return string_text_up_to(jvm, string, MAX_TEXT_BYTES);
}

uint64_t string_bytes(struct jvm *jvm, uint64_t string) {
    uint64_t array = object_at(jvm, string, "value");
    return array_length(jvm, array) << class_is_named(jvm, object_class(jvm, array), "[C");
}

bool string_is_cut(struct jvm *jvm, uint64_t string) {
    return string_bytes(jvm, string) > MAX_TEXT_BYTES;
}

const char *array_text(struct jvm *jvm, uint64_t array, bool bytes_are_utf16, struct arena *arena) {
    return limited_text(jvm, array, bytes_are_utf16, MAX_TEXT_BYTES, arena);
}

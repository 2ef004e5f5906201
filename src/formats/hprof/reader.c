#include "formats/hprof/reader.h"

#include "base/text.h"

#define LONGEST_VERSION 20
#define LONGEST_TEXT UINT16_MAX /* as in a class file */

bool hprof_has_magic(const uint8_t *bytes, size_t size) {
    return size >= strlen(HPROF_MAGIC) && memcmp(bytes, HPROF_MAGIC, strlen(HPROF_MAGIC)) == 0;
}

uint64_t hprof_number(struct cursor *cursor, size_t size) {
    return size ? be64toh(cursor_number(cursor, size)) >> (64 - 8 * size) : 0;
}

static uint64_t record_size(const uint8_t *record) {
    return hprof_u4(record + HPROF_RECORD_HEAD_BYTES - 4);
}

static struct cursor body_of(const uint8_t *record) {
    return record ? cursor_over(record + HPROF_RECORD_HEAD_BYTES, record_size(record))
                  : (struct cursor){.failed = true};
}

static bool is_record_tag(uint8_t tag) {
    return (tag && tag <= HPROF_CONTROL_SETTINGS) || tag == HPROF_SEGMENT || tag == HPROF_END;
}

/* The offset of the next segment that another record follows, or the end of the file. */
static uint64_t pass_damage(const struct hprof_reader *reader, uint64_t offset) {
    static const uint8_t START[] = {HPROF_SEGMENT, 0, 0, 0, 0};
    const uint8_t *end = reader->bytes + reader->size, *at = reader->bytes + offset;
    for (; (at = memmem(at, (size_t)(end - at), START, sizeof START)); at++) {
        uint64_t left = (uint64_t)(end - at);
        if (left <= HPROF_RECORD_HEAD_BYTES)
            break;
        uint64_t size = HPROF_RECORD_HEAD_BYTES + record_size(at);
        if (size + sizeof START <= left && (at[size] == HPROF_SEGMENT || at[size] == HPROF_END) &&
            !hprof_u4(at + size + 1))
            return (uint64_t)(at - reader->bytes);
    }
    return reader->size;
}

/* False without memory. */
static bool note_record(struct hprof_reader *reader, const uint8_t *record) {
    struct cursor body = body_of(record);
    if (*record == HPROF_LOAD_CLASS) {
        struct hprof_loaded_class class = {.serial = (uint32_t)hprof_number(&body, 4)};
        class.id = hprof_number(&body, reader->id_size);
        cursor_take(&body, 4);
        class.name = hprof_number(&body, reader->id_size);
        return body.failed || ARRAY_APPEND(&reader->classes, &class, 1);
    }
    struct address_map *map = *record == HPROF_TEXT    ? &reader->texts
                              : *record == HPROF_FRAME ? &reader->frames
                              : *record == HPROF_TRACE ? &reader->traces
                                                       : NULL;
    uint64_t key = hprof_number(&body, *record == HPROF_TRACE ? 4 : reader->id_size);
    return !map || body.failed || address_map_put(map, key, record);
}

static bool list_records(struct hprof_reader *reader, uint64_t offset) {
    bool has_ended = false;
    while (reader->size - offset >= HPROF_RECORD_HEAD_BYTES) {
        const uint8_t *record = reader->bytes + offset;
        struct range body = {.begin = offset + HPROF_RECORD_HEAD_BYTES};
        body.end = body.begin + record_size(record);
        bool is_dump = *record == HPROF_HEAP_DUMP || *record == HPROF_SEGMENT;
        if (has_ended && (is_dump || !is_record_tag(*record) || body.end > reader->size)) {
            reader->has_more_dumps = is_dump;
            break;
        }
        if (!is_record_tag(*record) || (!is_dump && body.end > reader->size) ||
            (*record == HPROF_END && range_size(body))) {
            uint64_t next = pass_damage(reader, offset + 1);
            reader->skipped += next - offset;
            offset = next;
            continue;
        }
        /* Up to JDK 13 the size is written last, so a JVM that was killed has left it zero. */
        if (is_dump && !range_size(body) && body.end < reader->size &&
            hprof_is_object(reader->bytes[body.end]))
            body.end = UINT64_MAX;
        has_ended |=
            *record == HPROF_END || (*record == HPROF_HEAP_DUMP && body.end <= reader->size);
        offset = body.end = MIN(body.end, reader->size);
        if (is_dump ? !ARRAY_APPEND(&reader->segments, &body, 1) : !note_record(reader, record))
            return false;
    }
    reader->is_truncated = !has_ended;
    return true;
}

bool hprof_open(struct hprof_reader *reader, const uint8_t *bytes, uint64_t size, const char *name,
                struct error *error) {
    *reader = (struct hprof_reader){bytes, .size = size};
    if (!hprof_has_magic(bytes, size))
        return error_set(error, ERROR_BAD_INPUT, "%s is not an HPROF file: %s", name,
                         !size ? "it is empty"
                         : size >= 4 && memcmp(bytes, "\177ELF", 4) == 0
                             ? "a core goes after --core"
                         : memmem(bytes, MIN(size, LONGEST_VERSION), "portable heap dump", 18)
                             ? "it is OpenJ9's portable heap dump"
                             : "it does not begin with \"" HPROF_MAGIC "\"");
    struct cursor head = cursor_over(bytes, size);
    size_t length = strnlen((const char *)bytes, MIN(size, LONGEST_VERSION));
    const char *version = (const char *)cursor_take(&head, length + 1);
    uint64_t id_size = hprof_number(&head, 4);
    cursor_take(&head, sizeof(uint64_t)); /* its time */
    if (head.failed)
        return error_set(error, ERROR_BAD_DATA, "%s is truncated within its header", name);
    if (length == LONGEST_VERSION || (length > strlen(HPROF_MAGIC) &&
                                      !ends_with(version, "1.0.1") && !ends_with(version, "1.0.2")))
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s is of the version \"%.*s\", and only those up to 1.0.2 can be read; "
                         "hprof-conv converts Android's",
                         name, (int)length, version);
    if (id_size != 4 && id_size != 8)
        return error_set(error, ERROR_BAD_DATA, "%s is damaged: its ids have neither 4 nor 8 bytes",
                         name);
    reader->id_size = (unsigned)id_size;
    return list_records(reader, size - head.left) || error_no_memory(error);
}

void hprof_close(struct hprof_reader *reader) {
    free(reader->segments.items);
    free(reader->classes.items);
    address_map_clear(&reader->texts);
    address_map_clear(&reader->frames);
    address_map_clear(&reader->traces);
}

const char *hprof_read_text(const struct hprof_reader *reader, uint64_t id, struct arena *arena) {
    struct cursor body = body_of(address_map_get(&reader->texts, id));
    return cursor_take(&body, reader->id_size)
               ? text_from_modified_utf8(arena, body.next, MIN(body.left, LONGEST_TEXT))
               : NULL;
}

bool hprof_read_frame(const struct hprof_reader *reader, uint64_t id,
                      struct hprof_frame_record *frame) {
    struct cursor body = body_of(address_map_get(&reader->frames, id));
    cursor_take(&body, reader->id_size);
    frame->method = hprof_number(&body, reader->id_size);
    cursor_take(&body, reader->id_size); /* its signature */
    frame->source_file = hprof_number(&body, reader->id_size);
    frame->class_serial = (uint32_t)hprof_number(&body, 4);
    frame->line = (int32_t)hprof_number(&body, 4);
    return !body.failed;
}

struct cursor hprof_read_trace(const struct hprof_reader *reader, uint32_t serial,
                               uint32_t thread) {
    struct cursor body = body_of(address_map_get(&reader->traces, serial));
    const uint8_t *head = cursor_take(&body, 3 * sizeof(uint32_t));
    return head && hprof_u4(head + 4) == thread ? body : (struct cursor){0};
}

static char take_type(struct cursor *cursor) {
    uint8_t code = cursor_byte(cursor);
    cursor->failed |= code >= sizeof HPROF_TYPES || !HPROF_TYPES[code];
    return HPROF_TYPES[cursor->failed ? 0 : code];
}

struct hprof_field_record hprof_next_field(const struct hprof_reader *reader, struct cursor *fields,
                                           bool is_static) {
    struct hprof_field_record field = {.name = hprof_number(fields, reader->id_size)};
    field.type = take_type(fields);
    if (is_static)
        field.value = hprof_number(fields, hprof_value_size(field.type, reader->id_size));
    return field;
}

static struct cursor take_fields(const struct hprof_reader *reader, struct cursor *rest,
                                 bool are_static, uint32_t *count) {
    *count = (uint32_t)hprof_number(rest, 2);
    struct cursor fields = *rest;
    for (uint32_t i = 0; i < *count && !rest->failed; i++)
        hprof_next_field(reader, rest, are_static);
    return fields;
}

struct hprof_class_record hprof_read_class(const struct hprof_reader *reader, struct cursor *rest) {
    struct hprof_class_record class;
    cursor_take(rest, 4); /* the trace of its loading */
    class.super = hprof_number(rest, reader->id_size);
    class.loader = hprof_number(rest, reader->id_size);
    class.signers = hprof_number(rest, reader->id_size);
    class.protection_domain = hprof_number(rest, reader->id_size);
    cursor_take(rest, 2 * (size_t)reader->id_size + 4); /* reserved ids, and an instance's bytes */
    for (uint64_t constants = hprof_number(rest, 2); constants && !rest->failed; constants--) {
        cursor_take(rest, 2);
        cursor_take(rest, hprof_value_size(take_type(rest), reader->id_size));
    }
    class.statics = take_fields(reader, rest, true, &class.static_count);
    class.fields = take_fields(reader, rest, false, &class.field_count);
    return class;
}

uint64_t hprof_rare_entry_size(const struct hprof_reader *reader, enum hprof_tag tag,
                               struct cursor rest) {
    size_t before = rest.left;
    switch (tag) {
    case HPROF_ROOT_UNKNOWN:
    case HPROF_ROOT_STICKY_CLASS:
    case HPROF_ROOT_MONITOR:
        return 0;
    case HPROF_ROOT_JNI_GLOBAL:
        return reader->id_size;
    case HPROF_ROOT_NATIVE_STACK:
    case HPROF_ROOT_THREAD_BLOCK:
        return 4;
    case HPROF_ROOT_JNI_LOCAL:
    case HPROF_ROOT_JAVA_FRAME:
    case HPROF_ROOT_THREAD:
        return 8;
    case HPROF_CLASS:
        hprof_read_class(reader, &rest);
        return rest.failed ? UINT64_MAX : before - rest.left;
    default:
        return UINT64_MAX;
    }
}

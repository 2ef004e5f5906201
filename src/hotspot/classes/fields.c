#include "hotspot/classes/fields.h"

#define MAX_FIELDS 65535

static bool has_bit(uint32_t flags, int64_t position) {
    return position >= 0 && flags >> (position & 31) & 1;
}

/* From JDK 21 (FieldInfoReader::read_field_info in fieldInfo.inline.hpp). */
static void next_from_stream(struct field_reader *reader, struct field_record *field) {
    const typeof(reader->view->layout->constant) *bit = &reader->view->layout->constant;
    struct stream *stream = &reader->stream;
    field->name_index = stream_number(stream);
    field->signature_index = stream_number(stream);
    field->offset = stream_number(stream);
    field->access_flags = stream_number(stream);
    uint32_t flags = stream_number(stream);
    field->constant_index = has_bit(flags, bit->field_is_initialized) ? stream_number(stream) : 0;
    field->generic_index = has_bit(flags, bit->field_is_generic) ? stream_number(stream) : 0;
    field->is_flat = has_bit(flags, bit->field_is_flat);
    /* Each of these adds a number too. */
    for (int left = has_bit(flags, bit->field_is_contended) + field->is_flat +
                    has_bit(flags, bit->field_has_null_marker);
         left; left--)
        stream_number(stream);
}

static uint32_t next_short(struct stream *stream) {
    uint32_t low = stream_byte(stream);
    return low | (uint32_t)stream_byte(stream) << 8;
}

/* Until JDK 20 a field is six shorts (JDK 17's fieldInfo.hpp and fieldStreams.hpp). */
enum { ACCESS, NAME, SIGNATURE, CONSTANT, LOW, HIGH, SLOTS };

/* The generic signatures follow all the fields, so each field that has one shortens the list. */
static void find_generics(struct field_reader *reader) {
    struct stream stream = reader->stream;
    reader->generics = stream;
    for (reader->count = 0; range_size(stream.left) >= SLOTS * sizeof(uint16_t) && !stream.failed;
         reader->count++) {
        stream.left.end -= next_short(&stream) & reader->view->layout->constant.field_generic_mask
                               ? sizeof(uint16_t)
                               : 0;
        stream.left.begin += (SLOTS - 1) * sizeof(uint16_t);
    }
    reader->generics.left.begin = stream.left.end;
}

static void next_from_array(struct field_reader *reader, struct field_record *field) {
    uint32_t slots[SLOTS];
    for (size_t i = 0; i < SLOTS; i++)
        slots[i] = next_short(&reader->stream);
    field->name_index = slots[NAME];
    field->signature_index = slots[SIGNATURE];
    field->offset =
        (slots[HIGH] << 16 | slots[LOW]) >> (reader->view->layout->constant.field_tag_bits & 31);
    field->access_flags = slots[ACCESS];
    field->is_flat = false;
    field->constant_index = slots[CONSTANT];
    field->generic_index = slots[ACCESS] & reader->view->layout->constant.field_generic_mask
                               ? next_short(&reader->generics)
                               : 0;
}

struct field_reader fields_open(struct view *view, uint64_t klass) {
    const typeof(view->layout->field) *field = &view->layout->field;
    bool is_stream = field->class_field_stream.size;
    if (class_is_array(view, klass))
        return (struct field_reader){0};
    uint64_t array = view_pointer(view, klass, field->class_fields);
    uint64_t begin = array + (is_stream ? field->byte_array_data : field->short_array_data).place;
    uint64_t size = view_pointer(view, array, field->array_length) * (is_stream ? 1 : 2);
    struct field_reader reader = {
        .view = view,
        .pool = view_pointer(view, klass, field->class_pool),
        .stream = jvm_stream(view, (struct range){begin, begin + MIN(size, 4 * MIB)}),
    };
    if (is_stream) {
        reader.declared = stream_number(&reader.stream);
        reader.count = reader.declared + stream_number(&reader.stream);
    } else {
        reader.declared = (uint32_t)view_pointer(view, klass, field->class_field_count);
        find_generics(&reader);
    }
    reader.count = MIN(reader.count, MAX_FIELDS);
    return reader;
}

bool fields_next(struct field_reader *reader, struct field_record *field) {
    const uint32_t class_file_flags = 0x50df;
    if (reader->done == reader->count)
        return false;
    if (reader->view->layout->field.class_field_stream.size)
        next_from_stream(reader, field);
    else
        next_from_array(reader, field);
    field->access_flags &= class_file_flags;
    field->is_injected = reader->done++ >= reader->declared;
    return !reader->stream.failed;
}

const char *field_name(const struct field_reader *reader, const struct field_record *field) {
    return field->is_injected ? NULL : pool_text(reader->view, reader->pool, field->name_index);
}

const char *field_signature(const struct field_reader *reader, const struct field_record *field) {
    return field->is_injected ? NULL
                              : pool_text(reader->view, reader->pool, field->signature_index);
}

struct field_record class_injected_field(struct view *view, uint64_t klass, unsigned position) {
    struct field_reader reader = fields_open(view, klass);
    for (struct field_record field; fields_next(&reader, &field);)
        if (field.is_injected && !position--)
            return field;
    return (struct field_record){0};
}

struct java_field class_field(struct view *view, uint64_t klass, const char *name) {
    struct field_reader reader = fields_open(view, klass);
    for (struct field_record field; fields_next(&reader, &field);) {
        bool matches = strcmp(field_name(&reader, &field) ?: "", name) == 0;
        const char *signature = matches ? field_signature(&reader, &field) : NULL;
        if (signature && !field.is_flat)
            return (struct java_field){field.offset, signature[0]};
    }
    return (struct java_field){0};
}

struct known_field {
    const char *name;
    struct java_field field;
    struct known_field *next; /* of the same class */
};

static bool is_of_jdk(struct view *view, uint64_t klass) {
    const char *name = class_name(view, klass) ?: "";
    return starts_with(name, "java/") || starts_with(name, "jdk/") || starts_with(name, "sun/");
}

struct java_field class_field_inherited(struct view *view, uint64_t klass, const char *name) {
    struct known_field *first = address_map_get(&view->decoded->fields, klass),
                       found = {.name = name};
    for (const struct known_field *known = first; known; known = known->next)
        if (known->name == name)
            return known->field;
    if (!first && !is_class(view, klass))
        return found.field;
    for (struct lineage up = lineage_of(view, klass); up.klass && !found.field.offset;
         lineage_climb(&up))
        if (is_of_jdk(view, up.klass))
            found.field = class_field(view, up.klass, name);
    found.next = first ? first->next : NULL;
    struct known_field *kept = arena_copy(view->arena, &found, sizeof found);
    if (kept && first)
        first->next = kept;
    else if (kept)
        address_map_put(&view->decoded->fields, klass, kept);
    return found.field;
}

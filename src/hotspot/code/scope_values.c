#include "hotspot/code/scope_values.h"

#include "hotspot/classes/classes.h"

#define MAX_VALUES 100000

/* LOCATION_CODE and the rest, in debugInfo.cpp. */
enum value_tag {
    TAG_LOCATION,
    TAG_INT,
    TAG_OOP,
    TAG_LONG,
    TAG_DOUBLE,
    TAG_OBJECT,
    TAG_OBJECT_AGAIN,
    TAG_BOX,
    TAG_MARKER,
    TAG_MERGE,
};

struct scope_values scope_values_open(struct view *view, const struct blob *blob, uint32_t offset) {
    struct scope_values values = {
        view, blob, jvm_stream(view, (struct range){blob->scopes.begin + offset, blob->scopes.end}),
        .count = 0};
    values.count = offset ? stream_number(&values.stream) : 0;
    return values;
}

static const char *location_type_name(const struct view *view, uint32_t type) {
    const typeof(view->layout->constant) *vm = &view->layout->constant;
    const struct {
        int64_t type;
        const char *name;
    } names[] = {{vm->holds_nothing, "invalid"},
                 {vm->holds_32_bits, "normal"},
                 {vm->holds_oop, "oop"},
                 {vm->holds_int_in_long, "int"},
                 {vm->holds_long, "long"},
                 {vm->holds_float_in_double, "float"},
                 {vm->holds_double, "double"},
                 {vm->holds_address, "address"},
                 {vm->holds_narrow_oop, "narrowoop"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].type == type)
            return names[i].name;
    return "vector";
}

struct scope_value scope_values_next_location(struct scope_values *values) {
    const struct view *view = values->view;
    uint32_t location = stream_number(&values->stream);
    const typeof(view->layout->constant) *vm = &view->layout->constant;
    uint64_t number = location >> (vm->location_offset_shift & 31);
    uint32_t type = (location & (uint32_t)vm->location_type_mask) >> (vm->location_type_shift & 31);
    values->type_name = location_type_name(view, type);
    struct scope_value value = {VALUE_IN_FRAME, FORM_32_BITS, number * STACK_SLOT_BYTES};
    if (location & vm->location_register_mask)
        value = (struct scope_value){VALUE_IN_REGISTER, FORM_32_BITS, number};
    values->location = value.place;
    if (type == vm->holds_narrow_oop)
        value.form = FORM_NARROW_REFERENCE;
    else if (type == vm->holds_oop)
        value.form = FORM_REFERENCE;
    else if (type == vm->holds_long || type == vm->holds_double)
        value.form = FORM_64_BITS;
    else if (type != vm->holds_32_bits && type != vm->holds_int_in_long)
        value.place = type == vm->holds_nothing ? VALUE_DEAD : VALUE_UNKNOWN;
    return value;
}

/* Index 0 is null (nmethod::oop_addr_at in nmethod.hpp). */
static struct scope_value constant_object(const struct blob *blob, uint32_t index) {
    uint64_t slot = blob->nmethod.oops.begin + (index - (uint64_t)1) * WORD;
    if (!index)
        return (struct scope_value){VALUE_CONSTANT, FORM_REFERENCE, 0};
    return (struct scope_value){range_contains(blob->nmethod.oops, slot) ? VALUE_IN_CODE
                                                                         : VALUE_UNKNOWN,
                                FORM_REFERENCE, slot};
}

/* Each half of a double has its bits reversed (write_double in compressedStream.cpp). */
static uint64_t reversed(uint32_t bits) {
    uint32_t result = 0;
    for (unsigned i = 0; i < 32; i++)
        result = result << 1 | (bits >> i & 1);
    return result;
}

/* Of an object that is defined in place, this reads only the id. */
static struct scope_value read_tagged(struct scope_values *values, uint32_t tag) {
    struct stream *stream = &values->stream;
    struct scope_value wide = {VALUE_CONSTANT, FORM_64_BITS, 0};
    values->location = VALUE_UNKNOWN;
    values->type_name = tag == TAG_INT      ? "int"
                        : tag == TAG_LONG   ? "long"
                        : tag == TAG_DOUBLE ? "double"
                                            : "oop";
    switch (tag) {
    case TAG_LOCATION:
        return scope_values_next_location(values);
    case TAG_INT:
        return (struct scope_value){VALUE_CONSTANT, FORM_32_BITS, (uint32_t)stream_signed(stream)};
    case TAG_OOP:
        return constant_object(values->blob, stream_number(stream));
    case TAG_LONG:
        wide.at = (uint32_t)stream_signed(stream);
        wide.at |= (uint64_t)stream_signed(stream) << 32;
        return wide;
    case TAG_DOUBLE:
        wide.at = reversed(stream_number(stream)) << 32;
        wide.at |= reversed(stream_number(stream));
        return wide;
    case TAG_OBJECT:
    case TAG_OBJECT_AGAIN:
    case TAG_BOX:
    case TAG_MERGE:
        return (struct scope_value){VALUE_NEVER_MADE, FORM_REFERENCE, stream_number(stream)};
    default:
        stream->failed |= tag != TAG_MARKER;
        return (struct scope_value){0};
    }
}

static bool defines_object(uint32_t tag) {
    return tag == TAG_OBJECT || tag == TAG_BOX || tag == TAG_MERGE;
}

static struct scope_value read_plain(struct scope_values *values) {
    uint32_t tag = stream_number(&values->stream);
    values->stream.failed |= defines_object(tag);
    return read_tagged(values, tag);
}

/* Reads from after the id up to the first member (ObjectValue::write_on in debugInfo.cpp). */
static struct scope_object read_object_head(struct scope_values *values, uint32_t tag) {
    struct scope_object object = {.is_merge = tag == TAG_MERGE};
    if (object.is_merge) {
        object.selector = read_plain(values);
        object.real_object = read_plain(values);
    } else {
        if (values->view->layout->quirks.object_values_have_root_flag)
            stream_byte(&values->stream);
        object.mirror = read_plain(values);
        if (values->view->layout->quirks.object_values_have_properties)
            read_plain(values);
    }
    uint32_t count = stream_number(&values->stream);
    object.members = *values;
    object.members.count = count;
    return object;
}

/* Values nest, but each only adds to how many are left, so one loop passes them all. */
static bool pass_until_object(struct scope_values *values, uint64_t left, uint64_t id,
                              struct scope_object *object) {
    for (size_t count = 0; left-- && !values->stream.failed; count++) {
        uint32_t tag = stream_number(&values->stream);
        struct scope_value value = read_tagged(values, tag);
        values->stream.failed |= count == MAX_VALUES;
        if (!defines_object(tag))
            continue;
        *object = read_object_head(values, tag);
        if (value.at == id)
            return !values->stream.failed;
        left += object->members.count;
    }
    return false;
}

struct scope_value scope_values_next(struct scope_values *values) {
    uint32_t tag = stream_number(&values->stream);
    struct scope_value value = read_tagged(values, tag);
    if (defines_object(tag)) {
        struct scope_object object = read_object_head(values, tag);
        pass_until_object(values, object.members.count, UINT64_MAX, &object);
    }
    return values->stream.failed ? (struct scope_value){0} : value;
}

bool scope_object_find(struct view *view, const struct blob *blob, uint64_t pc, uint64_t id,
                       struct scope_object *object) {
    struct scope_values pool = scope_values_open(view, blob, nmethod_objects_at(view, blob, pc));
    return pass_until_object(&pool, pool.count, id, object);
}

#include "hotspot/scope_monitors.h"

#include "hotspot/classes.h"

#define MAX_VALUES 100000
#define STACK_SLOT_BYTES 4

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

static struct stream scopes_from(struct jvm *jvm, const struct blob *blob, uint32_t offset) {
    return jvm_stream(jvm, (struct range){blob->scopes.begin + offset, blob->scopes.end});
}

/* The slot that a constant object's index names. Index 0 is null. */
static uint64_t oop_slot(const struct blob *blob, uint32_t index) {
    uint64_t slot = blob->nmethod.oops.begin + (index - (uint64_t)1) * WORD;
    return range_contains(blob->nmethod.oops, slot) ? slot : 0;
}

/* Reads the head of an object, up to its count of fields, and gives the slot of its mirror. */
static uint64_t read_object_class(struct jvm *jvm, const struct blob *blob, struct stream *stream) {
    if (jvm->layout.quirks.object_values_have_root_flag)
        stream_byte(stream);
    stream->failed |= stream_number(stream) != TAG_OOP;
    return oop_slot(blob, stream_number(stream));
}

/* Values nest, but each only adds to how many are left, so one loop finds an object among them. */
static uint64_t find_object_class(struct jvm *jvm, const struct blob *blob, uint32_t pool,
                                  uint32_t id) {
    struct stream stream = scopes_from(jvm, blob, pool);
    uint64_t left = pool ? stream_number(&stream) : 0;
    for (size_t count = 0; left-- && !stream.failed && count < MAX_VALUES; count++) {
        uint32_t tag = stream_number(&stream);
        uint32_t first = tag == TAG_MARKER ? 0 : stream_number(&stream);
        if (tag == TAG_OBJECT || tag == TAG_BOX) {
            uint64_t mirror = read_object_class(jvm, blob, &stream);
            if (first == id)
                return stream.failed ? 0 : mirror;
            left += stream_number(&stream);
        } else if (tag == TAG_LONG || tag == TAG_DOUBLE) {
            stream_number(&stream);
        } else if (tag == TAG_MERGE) {
            for (int word = 0; word < 4; word++) /* two values that choose between its objects */
                stream_number(&stream);
            left += stream_number(&stream);
        } else if (tag > TAG_MERGE) {
            return 0;
        }
    }
    return 0;
}

static struct scope_monitor locate(const struct jvm *jvm, uint32_t location) {
    enum { TYPE_MASK = 15, IN_REGISTER = 16, OFFSET_SHIFT = 5 };
    uint32_t number = location >> OFFSET_SHIFT;
    struct scope_monitor monitor = {.place = VALUE_IN_FRAME,
                                    .at = (uint64_t)number * STACK_SLOT_BYTES,
                                    .is_narrow =
                                        (location & TYPE_MASK) == jvm->layout.narrow_oop_location};
    if (location & IN_REGISTER)
        monitor.place = number == jvm->layout.quirks.fp_register_name ? VALUE_IN_FP : VALUE_UNKNOWN;
    if (!(location & TYPE_MASK))
        monitor.place = VALUE_UNKNOWN;
    return monitor;
}

size_t scope_monitors_read(struct jvm *jvm, const struct blob *blob, uint64_t pc,
                           const struct scope *scope,
                           struct scope_monitor monitors[MAX_SCOPE_MONITORS]) {
    struct stream stream = scopes_from(jvm, blob, scope->monitors);
    size_t count = scope->monitors ? stream_number(&stream) : 0;
    for (size_t i = 0; i < MIN(count, MAX_SCOPE_MONITORS); i++) {
        stream_number(&stream); /* where the lock's own word is */
        uint32_t tag = stream_number(&stream), number = stream_number(&stream);
        if (tag == TAG_LOCATION)
            monitors[i] = locate(jvm, number);
        else if (tag == TAG_OOP)
            monitors[i] =
                (struct scope_monitor){.place = VALUE_IN_CODE, .at = oop_slot(blob, number)};
        else if (tag == TAG_OBJECT_AGAIN)
            monitors[i] = (struct scope_monitor){
                .place = VALUE_NEVER_MADE,
                .at = find_object_class(jvm, blob, nmethod_objects_at(jvm, blob, pc), number)};
        else
            return SIZE_MAX;
        monitors[i].is_eliminated = stream_byte(&stream);
    }
    return stream.failed || count > MAX_SCOPE_MONITORS ? SIZE_MAX : count;
}

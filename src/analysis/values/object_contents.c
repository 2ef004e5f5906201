#include "analysis/values/object_contents.h"

#include <inttypes.h>

#include "graph/jvm/object_finder.h"
#include "hotspot/objects/object_size.h"
#include "hotspot/objects/values.h"
#include "hotspot/values/value_tree.h"

/* An array may refer to a million long strings. */
#define MOST_TEXT (256 * MIB)

static bool add_member(struct view *view, struct object_contents *contents,
                       const struct object_field *field, uint64_t offset, char type,
                       struct error *error) {
    struct member_value *member = ARRAY_PUSH(&contents->members);
    if (!member)
        return error_no_memory(error);
    member->field = field;
    uint64_t address = contents->self.bits + offset;
    if (!value_in_heap(view, address, type, &member->value))
        return error_set(error, ERROR_BAD_DATA, "the memory at 0x%016" PRIx64 " cannot be read",
                         address);
    member->preview = field ? value_preview(view, &member->value) : NULL;
    return true;
}

static bool add_fields(struct view *view, struct object_contents *contents, uint64_t klass,
                       bool statics, struct error *error) {
    struct object_fields fields;
    if (!(statics ? static_fields : instance_fields)(view, klass, &fields))
        return error_set(error, ERROR_BAD_DATA, "the fields of %s cannot be read",
                         class_name(view, klass) ?: "its class");
    for (const struct object_field *field = fields.items; fields.count--; field++)
        if (!add_member(view, contents, field, field->offset, field->signature[0], error))
            return false;
    return true;
}

static bool add_elements(struct inspection *inspection, struct object_contents *contents,
                         uint64_t klass, struct error *error) {
    struct view *view = inspection->view;
    char type = element_type(view, klass);
    uint64_t header = array_header_size(view, klass), arena_limit = view->arena->size + MOST_TEXT;
    uint64_t end =
        MIN(contents->self.length, (uint64_t)contents->first_index + MOST_ELEMENTS_SHOWN);
    for (uint64_t i = contents->first_index; i < end && view->arena->size < arena_limit; i++)
        if (!inspection_goes_on(inspection, error) ||
            !add_member(view, contents, NULL, header + i * value_size(view, type), type, error))
            return false;
    return true;
}

/* An array's bytes can imitate a header, and a dead object keeps its own. */
bool check_object_begins(struct view *view, uint64_t address, bool is_quick,
                         struct object_contents *contents, struct error *error) {
    contents->self = reference_value(view, address);
    contents->size =
        contents->self.class_name && address % WORD == 0 ? object_size(view, address) : 0;
    const struct found_object *found =
        is_quick ? find_object_quickly(view, address) : find_objects(view, &address, 1);
    if (!found)
        return error_no_memory(error);
    if (found->address && found->address != address && !(found->is_guess && contents->size))
        return error_set(error, ERROR_NOT_FOUND,
                         "0x%016" PRIx64 " is %sinside the %s at 0x%016" PRIx64, address,
                         found->is_guess ? "probably " : "",
                         class_java_name(view, found->klass) ?: "object", found->address);
    if (!contents->size)
        return error_set(error, ERROR_NOT_FOUND, "no object begins at 0x%016" PRIx64 ": %s",
                         address, found->reason ?: "its header cannot be read");
    contents->doubt = found->reason;
    return true;
}

bool read_object_contents(struct inspection *inspection, uint64_t address, uint32_t first_index,
                          struct object_contents *contents, struct error *error) {
    struct view *view = inspection->view;
    /* In the core of a crashed collection, a doubtful answer is all that there is. */
    if (!view->layout->has[NEED_OBJECTS])
        return inspection_can_read_objects(inspection, error);
    if (!check_object_begins(view, address, false, contents, error))
        return false;
    contents->mark = memory_pointer(&view->memory, address);
    contents->class_field = view->layout->compact_headers      ? NULL
                            : view->layout->compressed_classes ? "_metadata._compressed_klass"
                                                               : "_metadata._klass";
    contents->first_index = first_index;
    if (first_index && first_index >= contents->self.length)
        return error_set(error, ERROR_NOT_FOUND, "it has no element %u", first_index);
    uint64_t klass = object_class(view, address), mirrored = class_with_statics_in(view, address);
    if (class_is_array(view, klass))
        return add_elements(inspection, contents, klass, error);
    if (mirrored && !add_fields(view, contents, mirrored, true, error))
        return false;
    contents->static_count = contents->members.count;
    contents->preview = value_preview(view, &contents->self);
    return add_fields(view, contents, klass, false, error);
}

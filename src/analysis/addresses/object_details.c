/* The object, and its field or element, at an address in the Java heap. */
#include "analysis/addresses/detail_parts.h"
#include "graph/jvm/object_finder.h"
#include "hotspot/objects/object_fields.h"
#include "hotspot/objects/values.h"

static bool find_field(struct view *view, const struct object_fields *fields, uint64_t offset,
                       struct location_detail *detail) {
    for (size_t i = 0; i < fields->count; i++) {
        const struct object_field *field = &fields->items[i];
        if (offset - field->offset >= value_size(view, field->signature[0]))
            continue;
        detail->field = arena_printf(view->arena, "%s.%s",
                                     class_java_name(view, field->holder) ?: "?", field->name);
        detail->is_static = field->is_static;
        value_in_heap(view, detail->object.bits + field->offset, field->signature[0],
                      &detail->value);
        return true;
    }
    return false;
}

static void find_element(struct view *view, uint64_t klass, uint64_t offset,
                         struct location_detail *detail) {
    char type = element_type(view, klass);
    uint64_t first = array_header_size(view, klass), size = value_size(view, type);
    uint64_t index = (offset - first) / size;
    detail->is_element = offset >= first && index < detail->object.length;
    if (!detail->is_element) {
        detail->remark =
            offset - object_header_size(view) < sizeof(uint32_t) ? "length" : "padding";
        return;
    }
    detail->index = (uint32_t)index;
    value_in_heap(view, detail->object.bits + first + index * size, type, &detail->value);
}

static void describe_in_object(struct view *view, const struct found_object *found,
                               uint64_t address, struct location_detail *detail) {
    detail->remark = found->reason;
    if (!found->address)
        return;
    detail->object = reference_value(view, found->address);
    detail->object_size = found->size;
    detail->is_guess = found->is_guess;
    uint64_t offset = address - found->address,
             mirrored = class_with_statics_in(view, found->address);
    struct object_fields fields, statics = {0};
    if (offset < object_header_size(view))
        detail->remark = offset ? "header" : NULL;
    else if (class_is_array(view, found->klass))
        find_element(view, found->klass, offset, detail);
    else if (!instance_fields(view, found->klass, &fields) ||
             (mirrored && !static_fields(view, mirrored, &statics)))
        detail->remark = "a field that cannot be read";
    else if (!find_field(view, &fields, offset, detail) &&
             !find_field(view, &statics, offset, detail))
        detail->remark = "padding, or data of the VM's own";
}

bool add_object_details(struct view *view, struct location *locations, size_t count) {
    struct {
        uint64_t address;
        struct location *location;
    } *sorted = arena_array(view->arena, count + 1, sizeof *sorted);
    uint64_t *addresses = arena_array(view->arena, count + 1, sizeof *addresses);
    if (!sorted || !addresses)
        return false;
    size_t in_heap = 0;
    for (size_t i = 0; i < count; i++)
        if (locations[i].kind == LOCATION_JAVA_HEAP)
            sorted[in_heap++] = (typeof(*sorted)){locations[i].address, &locations[i]};
    if (!in_heap)
        return true;
    sort_by_address(sorted, in_heap, sizeof *sorted);
    for (size_t i = 0; i < in_heap; i++)
        addresses[i] = sorted[i].address;
    const struct found_object *found = find_objects(view, addresses, in_heap);
    for (size_t i = 0; found && i < in_heap; i++) {
        struct location_detail *detail = new_detail(view, sorted[i].location);
        if (!detail)
            return false;
        describe_in_object(view, &found[i], addresses[i], detail);
    }
    return found != NULL;
}

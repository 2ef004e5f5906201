#include "hotspot/objects/object_fields.h"

#include "base/array.h"

typedef ARRAY_OF(struct object_field) field_list;

static bool add_declared(struct view *view, uint64_t klass, bool statics, field_list *list) {
    struct field_reader reader = fields_open(view, klass);
    for (struct field_record record; fields_next(&reader, &record);) {
        if (record.is_injected || statics != !!(record.access_flags & ACCESS_STATIC))
            continue;
        struct object_field *field = ARRAY_PUSH(list);
        if (!field)
            return false;
        *field =
            (struct object_field){field_name(&reader, &record), field_signature(&reader, &record),
                                  klass, record.offset, statics};
        if (!field->name || !field->signature || !*field->signature || record.is_flat)
            return false;
    }
    return !reader.stream.failed;
}

static bool list_fields(struct view *view, const uint64_t *classes, size_t count, bool statics,
                        struct object_fields *fields) {
    field_list list = {0};
    bool is_whole = true;
    while (is_whole && count--)
        is_whole = add_declared(view, classes[count], statics, &list);
    fields->items = is_whole && list.count
                        ? arena_copy(view->arena, list.items, list.count * sizeof *list.items)
                        : NULL;
    fields->count = fields->items ? list.count : 0;
    free(list.items);
    return is_whole && fields->count == list.count;
}

bool instance_fields(struct view *view, uint64_t klass, struct object_fields *fields) {
    uint64_t lineage[MAX_CLASS_DEPTH];
    size_t depth = 0;
    for (; klass && depth < MAX_CLASS_DEPTH;
         klass = view_pointer(view, klass, view->layout->field.class_super))
        lineage[depth++] = klass;
    return list_fields(view, lineage, klass ? 0 : depth, false, fields) && !klass;
}

bool static_fields(struct view *view, uint64_t klass, struct object_fields *fields) {
    return list_fields(view, &klass, 1, true, fields);
}

uint64_t class_with_statics_in(struct view *view, uint64_t object) {
    if (object_class(view, object) != view_pointer(view, 0, view->layout->field.mirror_class))
        return 0;
    uint64_t klass = class_of_mirror(view, object);
    return is_class(view, klass) && !class_is_array(view, klass) ? klass : 0;
}

char element_type(struct view *view, uint64_t klass) {
    const char *name = class_name(view, klass);
    bool is_flat = class_is_of_kind(view, klass, view->layout->constant.flat_array_kind);
    return (char)(name && name[0] == '[' && !is_flat ? name[1] : 0);
}

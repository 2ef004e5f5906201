/* Every class, with its fields and static values. */
#include "analysis/heap_dump/dumper.h"
#include "hotspot/classes/class_loaders.h"
#include "hotspot/classes/loaded_classes.h"
#include "hotspot/objects/values.h"

struct class_reader {
    struct dumper *dumper;
    struct view *view;
    ARRAY_OF(struct hprof_field) fields, statics; /* of the class in hand */
    ARRAY_OF(struct slot) slots;
};

static struct slot slot_at(const struct view *view, uint32_t offset, char type) {
    if (!type || !strchr("ZCFDBSIJ", type))
        type = 'L';
    return (struct slot){offset, (uint8_t)value_size(view, type), type};
}

static uint64_t id_of(const struct class_reader *reader, uint64_t object) {
    return heap_map_address(&reader->dumper->graph->walk.map, object);
}

static uint64_t static_value(struct class_reader *reader, uint64_t mirror, struct slot slot) {
    uint64_t bits = 0;
    if (!memory_read(&reader->view->memory, mirror + slot.offset, &bits, slot.size))
        reader->dumper->graph->base.coverage.missing_roots = "some static fields";
    return slot.type == 'L' ? id_of(reader, object_in_slot(reader->view, mirror + slot.offset))
                            : bits;
}

static void *keep(struct dumper *dumper, const void *items, size_t size) {
    void *kept = size ? arena_copy(&dumper->classes_by_klass.arena, items, size) : NULL;
    dumper->out_of_memory |= size && !kept;
    return kept;
}

static bool read_fields(struct class_reader *reader, uint64_t klass, struct dumped_class *class) {
    struct dumper *dumper = reader->dumper;
    struct hprof_class *record = &class->record;
    struct field_reader fields = fields_open(reader->view, klass);
    reader->fields.count = reader->statics.count = reader->slots.count = 0;
    for (struct field_record field; fields_next(&fields, &field);) {
        if (field.is_injected)
            continue;
        const char *name = field_name(&fields, &field);
        const char *signature = field_signature(&fields, &field);
        if (!name || !signature)
            return false;
        struct slot slot = slot_at(reader->view, field.offset, *signature);
        struct hprof_field named = {hprof_text(&dumper->writer, name), .type = slot.type};
        if (field.access_flags & ACCESS_STATIC) {
            named.value = static_value(reader, record->id, slot);
            dumper->out_of_memory |= !ARRAY_APPEND(&reader->statics, &named, 1);
            continue;
        }
        dumper->out_of_memory |=
            !ARRAY_APPEND(&reader->fields, &named, 1) || !ARRAY_APPEND(&reader->slots, &slot, 1);
        record->instance_bytes += hprof_size_of(slot.type);
        class->fields_end = MAX(class->fields_end, MIN(slot.offset, INT32_MAX) + slot.size);
    }
    /* HotSpot's own dumps show the constants in this way too. */
    struct hprof_field constants = {hprof_text(&dumper->writer, "<resolved_references>"),
                                    id_of(reader, class_constants_object(reader->view, klass)),
                                    'L'};
    if (constants.value && reader->statics.count < UINT16_MAX)
        dumper->out_of_memory |= !ARRAY_APPEND(&reader->statics, &constants, 1);
    record->field_count = (uint32_t)reader->fields.count;
    record->static_count = (uint32_t)reader->statics.count;
    record->fields = keep(dumper, reader->fields.items, record->field_count * sizeof constants);
    record->statics = keep(dumper, reader->statics.items, record->static_count * sizeof constants);
    class->slots = keep(dumper, reader->slots.items, reader->slots.count * sizeof *class->slots);
    return !fields.stream.failed;
}

/* NULL for one that has no mirror yet, or cannot be read. */
static struct dumped_class *add_class(struct class_reader *reader, uint64_t klass,
                                      const struct dumped_class *super) {
    struct view *view = reader->view;
    struct dumper *dumper = reader->dumper;
    uint64_t mirror = id_of(reader, class_mirror(view, klass));
    const char *name = class_name(view, klass);
    if (!name || !mirror)
        return NULL;
    struct dumped_class class = {{mirror, super ? super->record.id : 0,
                                  id_of(reader, object_at(view, mirror, "classLoader")),
                                  id_of(reader, object_at(view, mirror, "signers")),
                                  id_of(reader, object_at(view, mirror, "protectionDomain")),
                                  hprof_text(&dumper->writer, name),
                                  (uint32_t)dumper->classes.count + 1,
                                  .instance_bytes = super ? super->record.instance_bytes : 0},
                                 super,
                                 .fields_end = super ? super->fields_end : 0};
    /* As in HotSpot's dumps. Readers reach the other classes through their loaders. */
    class.is_root = !class.record.loader && !class_is_transient(view, klass);
    if (name[0] == '[') {
        class.element = slot_at(view, 0, name[1]);
    } else if (!read_fields(reader, klass, &class)) {
        dumper->graph->base.coverage.missing_roots = "some classes";
        return NULL;
    }
    struct dumped_class *kept = keep(dumper, &class, sizeof class);
    dumper->out_of_memory |= !address_map_put(&dumper->classes_by_klass, klass, kept) ||
                             !ARRAY_APPEND(&dumper->classes, &kept, 1);
    return dumper->out_of_memory ? NULL : kept;
}

/* To the VM, String[] extends Object[]. */
static uint64_t super_of(struct view *view, uint64_t klass) {
    return class_is_array(view, klass) ? view_pointer(view, 0, view->layout->field.object_class)
                                       : view_pointer(view, klass, view->layout->field.class_super);
}

/* Adds it after those of its superclasses that are missing, unless one of them cannot be. */
static bool add_with_superclasses(void *context, const struct loaded_class *loaded) {
    struct class_reader *reader = context;
    uint64_t missing[MAX_CLASS_DEPTH];
    size_t count = 0;
    const struct dumped_class *class = NULL;
    for (uint64_t klass = loaded->address;
         klass && !(class = dumped_class_at(reader->dumper, klass));
         klass = super_of(reader->view, klass)) {
        if (count == COUNT_OF(missing))
            return true;
        missing[count++] = klass;
    }
    while (count && (class = add_class(reader, missing[--count], class)))
        continue;
    return !reader->dumper->out_of_memory;
}

bool read_dumped_classes(struct dumper *dumper, struct error *error) {
    struct class_reader reader = {dumper, .view = dumper->view};
    bool is_whole = loaded_classes_visit(dumper->view, add_with_superclasses, &reader, error);
    free(reader.fields.items);
    free(reader.statics.items);
    free(reader.slots.items);
    if (dumper->out_of_memory)
        return error_no_memory(error);
    dumper->graph->walk.loaded_classes = &dumper->classes_by_klass;
    if (!is_whole)
        dumper->graph->base.coverage.missing_roots = "some classes";
    return is_whole || dumper->classes.count;
}

void prefetch_dumped_class(struct view *view, uint64_t klass) {
    uint64_t mirror = class_mirror(view, klass);
    super_of(view, klass);
    object_at(view, mirror, "classLoader");
    object_at(view, mirror, "signers");
    object_at(view, mirror, "protectionDomain");
    if (class_is_array(view, klass))
        return;
    class_constants_object(view, klass);
    struct field_reader reader = fields_open(view, klass);
    for (struct field_record field; fields_next(&reader, &field);) {
        field_name(&reader, &field);
        field_signature(&reader, &field);
        if (field.access_flags & ACCESS_STATIC)
            memory_pointer(&view->memory, align_down(mirror + field.offset, WORD));
    }
}

#include "analysis/heap/class_inventory.h"

#include "hotspot/classes/class_loaders.h"
#include "hotspot/classes/loaded_classes.h"
#include "hotspot/objects/objects.h"
#include "hotspot/objects/values.h"

/* Those of java.lang.Class that a dump lists. The offset of one that it lacks is 0. */
struct mirror_fields {
    struct java_field loader, signers, protection_domain;
};

struct reading {
    struct jvm_graph *scan;
    struct view *view;
    struct class_inventory *inventory;
    struct mirror_fields mirror_fields;
    ARRAY_OF(struct listed_field) statics; /* of the class in hand */
    bool out_of_memory;
};

static struct mirror_fields mirror_fields_of(struct view *view) {
    uint64_t klass = view_pointer(view, 0, view->layout->field.mirror_class);
    return (struct mirror_fields){class_field_inherited(view, klass, "classLoader"),
                                  class_field_inherited(view, klass, "signers"),
                                  class_field_inherited(view, klass, "protectionDomain")};
}

static struct slot_type slot_type_of(const struct view *view, char letter) {
    if (!letter || !strchr("ZCFDBSIJ", letter))
        letter = TYPE_REFERENCE;
    return (struct slot_type){letter, (uint8_t)value_size(view, letter)};
}

static bool read_fields(struct reading *reading, struct listed_class *class) {
    struct field_reader reader = fields_open(reading->view, class->klass);
    class->fields =
        arena_array(&reading->inventory->arena, reader.count + 1, sizeof *class->fields);
    reading->out_of_memory |= !class->fields;
    reading->statics.count = 0;
    for (struct field_record field; class->fields && fields_next(&reader, &field);) {
        if (field.is_injected)
            continue;
        const char *name = field_name(&reader, &field);
        const char *signature = field_signature(&reader, &field);
        if (!name || !signature)
            return false;
        struct listed_field listed = {name, field.offset, slot_type_of(reading->view, *signature)};
        if (field.access_flags & ACCESS_STATIC)
            reading->out_of_memory |= !ARRAY_APPEND(&reading->statics, &listed, 1);
        else
            class->fields[class->field_count++] = listed;
    }
    for (; class->static_count < reading->statics.count; class->static_count++)
        class->fields[class->field_count + class->static_count] =
            reading->statics.items[class->static_count];
    return class->fields && !reader.stream.failed;
}

static void measure_instances(struct listed_class *class) {
    if (class->super) {
        class->reference_count = class->super->reference_count;
        class->primitive_bytes = class->super->primitive_bytes;
        class->fields_end = class->super->fields_end;
    }
    for (uint32_t i = 0; i < class->field_count; i++) {
        const struct listed_field *field = &class->fields[i];
        if (field->type.letter == TYPE_REFERENCE)
            class->reference_count++;
        else
            class->primitive_bytes += field->type.size;
        class->fields_end =
            MAX(class->fields_end, MIN(field->offset, INT32_MAX) + field->type.size);
    }
}

/* To the VM, String[] extends Object[]. */
static uint64_t super_of(struct view *view, uint64_t klass) {
    return class_is_array(view, klass) ? view_pointer(view, 0, view->layout->field.object_class)
                                       : view_pointer(view, klass, view->layout->field.class_super);
}

static uint64_t static_value(struct jvm_graph *scan, uint64_t address, struct slot_type type) {
    struct view *view = scan->walk.view;
    uint64_t bits = 0;
    if (!memory_read(&view->memory, address, &bits, type.size))
        scan->coverage.missing_roots = "some static fields";
    return type.letter == TYPE_REFERENCE ? scanned_address(scan, object_in_slot(view, address))
                                         : bits;
}

static void read_values(struct reading *reading, struct listed_class *class) {
    struct jvm_graph *scan = reading->scan;
    struct view *view = reading->view;
    if (!class->element.letter)
        class->constants = scanned_address(scan, class_constants_object(view, class->klass));
    const struct mirror_fields *fields = &reading->mirror_fields;
    class->loader = scanned_address(scan, object_in_field(view, class->mirror, fields->loader));
    class->signers = scanned_address(scan, object_in_field(view, class->mirror, fields->signers));
    class->protection_domain =
        scanned_address(scan, object_in_field(view, class->mirror, fields->protection_domain));
    class->static_values = arena_array(&reading->inventory->arena, class->static_count + 1,
                                       sizeof *class->static_values);
    reading->out_of_memory |= !class->static_values;
    for (uint32_t i = 0; class->static_values && i < class->static_count; i++) {
        const struct listed_field *field = &class->fields[class->field_count + i];
        class->static_values[i] = static_value(scan, class->mirror + field->offset, field->type);
    }
}

/* NULL for one that has no mirror yet, or cannot be read. */
static const struct listed_class *add_class(struct reading *reading, uint64_t klass,
                                            const struct listed_class *super) {
    struct view *view = reading->view;
    struct class_inventory *inventory = reading->inventory;
    const char *name = class_name(view, klass);
    struct listed_class class = {klass, scanned_address(reading->scan, class_mirror(view, klass)),
                                 name, (uint32_t)inventory->classes.count + 1, .super = super};
    if (!name || !class.mirror)
        return NULL;
    if (name[0] == '[') {
        class.element = slot_type_of(view, name[1]);
    } else if (!read_fields(reading, &class)) {
        reading->scan->coverage.missing_roots = "some classes";
        return NULL;
    }
    measure_instances(&class);
    read_values(reading, &class);
    struct listed_class *kept = arena_copy(&inventory->arena, &class, sizeof class);
    reading->out_of_memory |= !address_map_put(&inventory->by_klass, klass, kept) ||
                              !ARRAY_APPEND(&inventory->classes, &kept, 1);
    return reading->out_of_memory ? NULL : kept;
}

/* Adds it after those of its superclasses that are missing. NULL if one of them cannot be. */
static const struct listed_class *add_lineage(struct reading *reading, uint64_t klass) {
    uint64_t missing[MAX_CLASS_DEPTH];
    size_t count = 0;
    const struct listed_class *listed = NULL;
    for (; klass && !(listed = listed_class_at(reading->inventory, klass));
         klass = super_of(reading->view, klass)) {
        if (count == COUNT_OF(missing))
            return NULL;
        missing[count++] = klass;
    }
    while (count && (listed = add_class(reading, missing[--count], listed)))
        continue;
    return listed;
}

static bool take_class(void *context, const struct loaded_class *class) {
    struct reading *reading = context;
    const struct listed_class *listed = add_lineage(reading, class->address);
    if (listed && !listed->loader && !class_is_transient(reading->view, class->address))
        reading->out_of_memory |= !ARRAY_APPEND(&reading->inventory->roots, &listed->mirror, 1);
    return !reading->out_of_memory;
}

bool class_inventory_read(struct jvm_graph *scan, struct class_inventory *inventory,
                          struct error *error) {
    struct reading reading = {scan, scan->walk.view, inventory,
                              .mirror_fields = mirror_fields_of(scan->walk.view)};
    *inventory = (struct class_inventory){0};
    bool is_whole = loaded_classes_visit(reading.view, take_class, &reading, error);
    free(reading.statics.items);
    if (reading.out_of_memory)
        return error_no_memory(error);
    scan->walk.loaded_classes = &inventory->by_klass;
    if (!is_whole)
        scan->coverage.missing_roots = "some classes";
    return is_whole || inventory->classes.count;
}

void class_inventory_rehearse(struct view *view, uint64_t klass) {
    uint64_t mirror = class_mirror(view, klass);
    super_of(view, klass);
    struct mirror_fields fields = mirror_fields_of(view);
    object_in_field(view, mirror, fields.loader);
    object_in_field(view, mirror, fields.signers);
    object_in_field(view, mirror, fields.protection_domain);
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

void class_inventory_clear(struct class_inventory *inventory) {
    free(inventory->classes.items);
    free(inventory->roots.items);
    address_map_clear(&inventory->by_klass);
    arena_clear(&inventory->arena);
}

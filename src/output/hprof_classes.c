/* Classes, with their fields and static values. */
#include "heap/class_holdings.h"
#include "hotspot/loaded_classes.h"
#include "hotspot/objects.h"
#include "output/hprof_parts.h"

static const char CONSTANTS_NAME[] = "<resolved_references>";

static bool read_fields(struct hprof_dump *dump, struct hprof_class *class) {
    struct field_reader reader = fields_open(dump->jvm, class->klass);
    class->fields = arena_array(&dump->arena, reader.count + 1, sizeof *class->fields);
    dump->out_of_memory |= !class->fields;
    for (int wants_static = 0; class->fields && wants_static < 2; wants_static++) {
        reader = fields_open(dump->jvm, class->klass);
        for (struct field_record field; fields_next(&reader, &field);) {
            if (field.is_injected || ((field.access_flags & ACCESS_STATIC) != 0) != wants_static)
                continue;
            const char *name = field_name(&reader, &field);
            const char *signature = field_signature(&reader, &field);
            if (!name || !signature)
                return false;
            class->fields[class->field_count + class->static_count] =
                (struct hprof_field){hprof_text(dump, name), field.offset, hprof_type(*signature)};
            ++*(wants_static ? &class->static_count : &class->field_count);
        }
    }
    return class->fields && !reader.stream.failed;
}

static uint64_t super_of(struct jvm *jvm, uint64_t klass) {
    return class_is_array(jvm, klass) ? jvm_pointer(jvm, 0, jvm->layout.field.object_class)
                                      : jvm_pointer(jvm, klass, jvm->layout.field.class_super);
}

/* After its superclass. False for one that has no mirror yet, or cannot be read. */
static bool add_class(struct hprof_dump *dump, uint64_t klass) {
    struct jvm *jvm = dump->jvm;
    memory_make_room(&jvm->memory);
    const char *name = class_name(jvm, klass);
    struct hprof_class class = {klass, hprof_id(dump, class_mirror(jvm, klass)), .serial = 0};
    if (!name || !class.id)
        return false;
    class.name = hprof_text(dump, name);
    class.element_type = name[0] == '[' ? hprof_type(name[1]) : 0;
    class.super = address_map_get(&dump->classes_by_klass, super_of(jvm, klass));
    if (!class.element_type && !read_fields(dump, &class)) {
        dump->scan->coverage.missing_roots = "some classes";
        return false;
    }
    if (class.super) {
        class.value_bytes = class.super->value_bytes;
        class.fields_end = class.super->fields_end;
    }
    for (const struct hprof_field *field = class.fields; field < class.fields + class.field_count;
         field++) {
        unsigned size = hprof_type_size(field->type);
        class.value_bytes += size;
        size = field->type == TYPE_OBJECT ? dump->scan->walk.coding.size : size;
        class.fields_end = MAX(class.fields_end, MIN(field->offset, INT32_MAX) + size);
    }
    class.serial = (uint32_t)dump->classes.count + 1;
    struct hprof_class *kept = arena_copy(&dump->arena, &class, sizeof class);
    dump->out_of_memory |= !kept || !address_map_put(&dump->classes_by_klass, klass, kept) ||
                           !ARRAY_APPEND(&dump->classes, &kept, 1);
    return !dump->out_of_memory;
}

static void add_lineage(struct hprof_dump *dump, uint64_t klass) {
    uint64_t lineage[MAX_CLASS_DEPTH];
    size_t count = 0;
    for (; klass && count < COUNT_OF(lineage) && !address_map_get(&dump->classes_by_klass, klass);
         klass = super_of(dump->jvm, klass))
        lineage[count++] = klass;
    if (count == COUNT_OF(lineage))
        return;
    while (count && add_class(dump, lineage[--count]))
        continue;
}

bool hprof_gather_classes(struct hprof_dump *dump, struct error *error) {
    struct loaded_classes classes;
    if (!loaded_classes_list(dump->jvm, &classes, error) && !classes.count)
        return false;
    hprof_text(dump, CONSTANTS_NAME);
    for (size_t i = classes.count; i-- && !dump->out_of_memory;)
        add_lineage(dump, classes.items[i].address);
    return !dump->out_of_memory || error_no_memory(error);
}

void hprof_write_class_list(struct hprof_dump *dump) {
    struct hprof_buffer *out = dump->buffer;
    for (size_t i = 0; i < dump->classes.count; i++) {
        const struct hprof_class *class = dump->classes.items[i];
        hprof_begin_record(out, RECORD_LOAD_CLASS, 2 * (4 + HPROF_ID_BYTES));
        hprof_put(out, class->serial, 4);
        hprof_put_id(out, class->id);
        hprof_put(out, EMPTY_TRACE, 4);
        hprof_put_id(out, class->name);
    }
}

static void put_field(struct hprof_buffer *out, uint64_t name, uint8_t type) {
    hprof_put_id(out, name);
    hprof_put(out, type, 1);
}

static uint64_t static_value(struct hprof_dump *dump, uint64_t address, uint8_t type) {
    uint64_t bits = 0;
    unsigned size = type == TYPE_OBJECT ? dump->scan->walk.coding.size : hprof_type_size(type);
    if (!memory_read(&dump->jvm->memory, address, &bits, size))
        dump->scan->coverage.missing_roots = "some static fields";
    return type == TYPE_OBJECT ? hprof_id(dump, object_in_slot(dump->jvm, address)) : bits;
}

static void write_class(struct hprof_dump *dump, const struct hprof_class *class) {
    enum { FIXED_BYTES = 1 + 7 * HPROF_ID_BYTES + 2 * 4 + 3 * 2, FIELD_BYTES = HPROF_ID_BYTES + 1 };
    struct hprof_buffer *out = dump->buffer;
    struct jvm *jvm = dump->jvm;
    uint64_t constants = class->element_type || class->static_count == UINT16_MAX
                             ? 0
                             : hprof_id(dump, class_constants_object(jvm, class->klass));
    uint32_t count = class->field_count + class->static_count;
    uint32_t size =
        FIXED_BYTES + count * FIELD_BYTES + (constants ? FIELD_BYTES + HPROF_ID_BYTES : 0);
    for (uint32_t i = class->field_count; i < count; i++)
        size += hprof_type_size(class->fields[i].type);
    hprof_begin_entry(out, size);
    hprof_put(out, ENTRY_CLASS, 1);
    hprof_put_id(out, class->id);
    hprof_put(out, EMPTY_TRACE, 4);
    hprof_put_id(out, class->super ? class->super->id : 0);
    hprof_put_id(out, hprof_id(dump, class_loader_object(jvm, class->klass)));
    hprof_put_id(out, hprof_id(dump, object_at(jvm, class->id, "signers")));
    hprof_put_id(out, hprof_id(dump, object_at(jvm, class->id, "protectionDomain")));
    hprof_put_id(out, 0);
    hprof_put_id(out, 0);
    hprof_put(out, class->value_bytes, 4);
    hprof_put(out, 0, 2); /* no constant pool */
    hprof_put(out, class->static_count + (constants != 0), 2);
    for (uint32_t i = class->field_count; i < count; i++) {
        const struct hprof_field *field = &class->fields[i];
        put_field(out, field->name, field->type);
        hprof_put(out, static_value(dump, class->id + field->offset, field->type),
                  hprof_type_size(field->type));
    }
    if (constants) {
        put_field(out, hprof_text(dump, CONSTANTS_NAME), TYPE_OBJECT);
        hprof_put_id(out, constants);
    }
    hprof_put(out, class->field_count, 2);
    for (uint32_t i = 0; i < class->field_count; i++)
        put_field(out, class->fields[i].name, class->fields[i].type);
    hprof_end_entry(out);
}

void hprof_write_classes(struct hprof_dump *dump) {
    for (size_t i = 0; i < dump->classes.count; i++) {
        memory_make_room(&dump->jvm->memory);
        write_class(dump, dump->classes.items[i]);
    }
}

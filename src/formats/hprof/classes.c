/* Classes, with their fields and static values. */
#include "formats/hprof/parts.h"

static const char CONSTANTS_NAME[] = "<resolved_references>";

void hprof_write_class_texts(struct hprof_dump *dump) {
    hprof_text(dump, CONSTANTS_NAME);
    for (size_t i = 0; i < dump->inventory.classes.count; i++) {
        const struct listed_class *class = dump->inventory.classes.items[i];
        hprof_text(dump, class->name);
        for (uint32_t j = 0; j < class->field_count + class->static_count; j++)
            hprof_text(dump, class->fields[j].name);
    }
}

void hprof_write_class_list(struct hprof_dump *dump) {
    struct hprof_buffer *out = dump->buffer;
    for (size_t i = 0; i < dump->inventory.classes.count; i++) {
        const struct listed_class *class = dump->inventory.classes.items[i];
        hprof_begin_record(out, RECORD_LOAD_CLASS, 2 * (4 + HPROF_ID_BYTES));
        hprof_put(out, class->number, 4);
        hprof_put_id(out, class->mirror);
        hprof_put(out, EMPTY_TRACE, 4);
        hprof_put_id(out, hprof_text(dump, class->name));
    }
}

static void put_field(struct hprof_dump *dump, const char *name, uint8_t type) {
    hprof_put_id(dump->buffer, hprof_text(dump, name));
    hprof_put(dump->buffer, type, 1);
}

static void write_class(struct hprof_dump *dump, const struct listed_class *class) {
    enum { FIXED_BYTES = 1 + 7 * HPROF_ID_BYTES + 2 * 4 + 3 * 2, FIELD_BYTES = HPROF_ID_BYTES + 1 };
    struct hprof_buffer *out = dump->buffer;
    uint64_t constants = class->static_count == UINT16_MAX ? 0 : class->constants;
    uint32_t count = class->field_count + class->static_count;
    uint32_t size =
        FIXED_BYTES + count * FIELD_BYTES + (constants ? FIELD_BYTES + HPROF_ID_BYTES : 0);
    for (uint32_t i = class->field_count; i < count; i++)
        size += hprof_type_size(class->fields[i].type);
    hprof_begin_entry(out, size);
    hprof_put(out, ENTRY_CLASS, 1);
    hprof_put_id(out, class->mirror);
    hprof_put(out, EMPTY_TRACE, 4);
    hprof_put_id(out, class->super ? class->super->mirror : 0);
    hprof_put_id(out, class->loader);
    hprof_put_id(out, class->signers);
    hprof_put_id(out, class->protection_domain);
    hprof_put_id(out, 0);
    hprof_put_id(out, 0);
    hprof_put(out, hprof_value_bytes(class), 4);
    hprof_put(out, 0, 2); /* no constant pool */
    hprof_put(out, class->static_count + (constants != 0), 2);
    for (uint32_t i = class->field_count; i < count; i++) {
        const struct listed_field *field = &class->fields[i];
        put_field(dump, field->name, hprof_type(field->type));
        hprof_put(out, class->static_values[i - class->field_count], hprof_type_size(field->type));
    }
    if (constants) {
        put_field(dump, CONSTANTS_NAME, TYPE_OBJECT);
        hprof_put_id(out, constants);
    }
    hprof_put(out, class->field_count, 2);
    for (uint32_t i = 0; i < class->field_count; i++)
        put_field(dump, class->fields[i].name, hprof_type(class->fields[i].type));
    hprof_end_entry(out);
}

void hprof_write_classes(struct hprof_dump *dump) {
    for (size_t i = 0; i < dump->inventory.classes.count; i++)
        write_class(dump, dump->inventory.classes.items[i]);
}

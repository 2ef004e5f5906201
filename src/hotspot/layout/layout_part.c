#include "hotspot/layout/layout_part.h"

#include "base/log.h"

struct resolved_rows {
    const char *missing;
    struct vm_field fields[MAX_PART_ROWS];
};

struct layout_part {
    const char *name;
    struct layout_part *next;
    struct resolved_rows rows;
};

static struct vm_field resolve_alias(const struct layout *layout, const char *alias) {
    const struct vm_field_entry *entry = vmstructs_field(&layout->tables, alias);
    const struct vm_type_entry *type = entry ? NULL : vmstructs_type(&layout->tables, alias);
    return type ? (struct vm_field){.place = type->size, .size = WORD}
                : layout_describe(layout, entry);
}

const void *layout_part(const struct layout *layout, const char *name, const struct part_row *rows,
                        size_t count) {
    static const struct resolved_rows NOTHING = {.missing = "what there was no memory for"};
    for (const struct layout_part *known = layout->memo->parts; known; known = known->next)
        if (strcmp(known->name, name) == 0)
            return &known->rows;
    struct layout_part *part = arena_alloc(&layout->memo->arena, sizeof *part);
    if (!part)
        return &NOTHING;
    for (size_t row = 0; row < count; row++) {
        struct vm_field *field = &part->rows.fields[row];
        for (size_t i = 0; !field->size && i < MAX_ALIASES && rows[row].aliases[i]; i++)
            *field = resolve_alias(layout, rows[row].aliases[i]);
        if (!field->size)
            log_debug("layout: there is no %s, for %s", rows[row].aliases[0], name);
        if (!field->size && rows[row].presence == REQUIRED && !part->rows.missing)
            part->rows.missing = rows[row].aliases[0];
    }
    part->name = name;
    part->next = layout->memo->parts;
    layout->memo->parts = part;
    return &part->rows;
}

bool layout_lacks_nothing(const char *missing, const char *lost, struct error *error) {
    return !missing || error_set(error, ERROR_UNSUPPORTED,
                                 "this JVM's vmStructs lack %s: %s cannot be read", missing, lost);
}

#include "hotspot/classes/method_details.h"

#include "hotspot/classes/fields.h"
#include "hotspot/classes/methods.h"
#include "hotspot/layout/class_layout.h"

#define MAX_CLASSES_SEARCHED 1000

static bool is_optional(const struct constant_pool *pool, size_t index, enum pool_tag tag) {
    return !index || pool_tag_at(pool, index) == tag;
}

static bool are_sound(const struct method_tables *tables, const struct constant_pool *pool) {
    bool sound = is_optional(pool, tables->generic_index, TAG_UTF8);
    for (size_t i = 0; i < tables->thrown_count; i++)
        sound &= pool_tag_at(pool, tables->thrown[i]) == TAG_CLASS;
    for (size_t i = 0; i < tables->handler_count; i++)
        sound &= is_optional(pool, tables->handlers[i].class_index, TAG_CLASS);
    return sound;
}

void method_details_read(struct metadata_reader *reader, uint64_t address,
                         const struct constant_pool *pool, struct method_details *details) {
    struct view *view = reader->view;
    const struct java_method *method = method_at(view, address);
    *details = (struct method_details){.method = method, .pool = pool};
    metadata_require(reader, method_layout_of(view->layout)->missing);
    bool is_read = !reader->failed && method && method->pool == pool->address &&
                   method_tables_read(view, method, &details->tables) &&
                   are_sound(&details->tables, pool);
    if (!metadata_check(reader, is_read, "the method", address) || !is_read)
        return;
    uint64_t constant_part = method_constant_part(view, method);
    details->signature_index = (uint16_t)metadata_field(
        reader, constant_part, view->layout->field.constant_method_signature);
    details->is_overpass =
        metadata_field(reader, constant_part, view->layout->field.constant_method_flags) &
        IS_OVERPASS;
    details->nmethod = metadata_field(reader, address, class_layout_of(view->layout)->method_code);
}

static void read_lines(struct metadata_reader *reader, struct method_details *details) {
    struct range bytes = details->method->line_table;
    struct stream table = jvm_stream(reader->view, bytes);
    struct line_row *rows = metadata_allocate(reader, range_size(bytes), sizeof *rows);
    if (!rows || !range_size(bytes))
        return;
    for (struct line_entry entry = {0}; line_table_next(&table, &entry);)
        rows[details->lines.count++] = (struct line_row){(uint16_t)entry.bci, (uint16_t)entry.line};
    details->lines.items = rows;
    metadata_check(reader, !table.failed, "the line table", bytes.begin);
}

void method_details_read_body(struct metadata_reader *reader, struct method_details *details) {
    if (reader->failed)
        return;
    details->code = bytecodes_read(reader, details->method, details->pool);
    read_lines(reader, details);
    details->stack_map = metadata_bytes(reader, details->tables.stack_map);
    for (size_t kind = 0; kind < ANNOTATION_KINDS; kind++)
        details->annotations[kind] = metadata_bytes(reader, details->tables.annotations[kind]);
}

bool method_lacks_stack_map(const struct method_details *details) {
    bool jumps = details->tables.handler_count;
    for (size_t i = 0; i < details->code.instructions.count; i++) {
        enum operand_form form = details->code.instructions.items[i].form;
        jumps |= form == FORM_BRANCH || form == FORM_SWITCH;
    }
    return jumps && !details->stack_map.items;
}

static bool is_member(struct member_name wanted, const char *name, const char *signature) {
    return name && signature && strcmp(name, wanted.name) == 0 &&
           strcmp(signature, wanted.signature) == 0;
}

static bool declares_method(struct metadata_reader *reader, uint64_t klass,
                            struct member_name wanted) {
    struct view *view = reader->view;
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t pool = metadata_field(reader, klass, field->class_pool);
    pointer_array methods =
        metadata_pointers(reader, metadata_field(reader, klass, field->class_methods));
    for (size_t i = 0; i < MIN(methods.count, UINT16_MAX); i++) {
        uint64_t constant = view_pointer(view, methods.items[i], field->method_constant_part);
        const char *name =
            pool_text(view, pool, view_pointer(view, constant, field->constant_method_name));
        if (name && strcmp(name, wanted.name) == 0 &&
            is_member(wanted, name,
                      pool_text(view, pool,
                                view_pointer(view, constant, field->constant_method_signature))))
            return true;
    }
    return false;
}

static bool declares_field(struct view *view, uint64_t klass, struct member_name wanted) {
    struct field_reader fields = fields_open(view, klass);
    for (struct field_record field; fields_next(&fields, &field);)
        if (is_member(wanted, field_name(&fields, &field), field_signature(&fields, &field)))
            return true;
    return false;
}

/* In the order of the JVM's specification: a class, its interfaces, then its superclass. */
static uint64_t field_holder(struct metadata_reader *reader, uint64_t klass,
                             struct member_name wanted) {
    struct view *view = reader->view;
    uint64_t pending[MAX_CLASSES_SEARCHED] = {klass};
    for (size_t count = 1, steps = 0; count && steps < MAX_CLASSES_SEARCHED; steps++) {
        klass = pending[--count];
        if (!klass)
            continue;
        if (declares_field(view, klass, wanted))
            return klass;
        pointer_array interfaces = metadata_pointers(
            reader, metadata_field(reader, klass, class_layout_of(view->layout)->interfaces));
        if (count + interfaces.count >= MAX_CLASSES_SEARCHED)
            break;
        pending[count++] = metadata_field(reader, klass, view->layout->field.class_super);
        while (interfaces.count)
            pending[count++] = interfaces.items[--interfaces.count];
    }
    return 0;
}

static uint64_t member_holder(struct metadata_reader *reader, const struct constant_pool *pool,
                              size_t index) {
    const struct class_title *named = pool->entries[pool->entries[index].first].resolved;
    if (!named)
        return 0;
    struct view *view = reader->view;
    uint64_t klass =
        named->is_array ? view_pointer(view, 0, view->layout->field.object_class) : named->address;
    if (pool->entries[index].tag == TAG_FIELD)
        return field_holder(reader, klass, pool_member(pool, index));
    return declares_method(reader, klass, pool_member(pool, index)) ? klass : 0;
}

const struct class_title *const *method_member_holders(struct metadata_reader *reader,
                                                       const struct method_details *details) {
    size_t count = details->code.instructions.count;
    const struct class_title **holders = metadata_allocate(reader, count, sizeof(void *));
    for (size_t i = 0; holders && i < count; i++) {
        const struct java_instruction *instruction = &details->code.instructions.items[i];
        uint64_t holder = instruction->form == FORM_FIELD || instruction->form == FORM_METHOD
                              ? member_holder(reader, details->pool, (size_t)instruction->operand)
                              : 0;
        holders[i] = holder ? metadata_class(reader, holder) : NULL;
    }
    return holders;
}

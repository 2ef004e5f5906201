#include "hotspot/classes/method_tables.h"

#include "hotspot/classes/classes.h"
#include "hotspot/classes/methods.h"
#include "hotspot/layout/class_layout.h"

/* The tables run backwards from a ConstMethod's end, each before its length (constMethod.cpp). */
struct tail {
    struct view *view;
    struct range left;
    bool failed;
};

static void take_back(struct tail *tail, void *buffer, size_t size) {
    tail->failed |= !buffer || size > range_size(tail->left) ||
                    !memory_read(&tail->view->memory, tail->left.end - size, buffer, size);
    tail->left.end -= tail->failed ? 0 : size;
}

static const void *take_table(struct tail *tail, uint16_t *count, size_t row_size) {
    take_back(tail, count, sizeof *count);
    void *rows = arena_array(tail->view->arena, *count + 1U, row_size);
    take_back(tail, rows, *count * row_size);
    return rows;
}

bool method_tables_read(struct view *view, const struct java_method *method,
                        struct method_tables *tables) {
    const struct method_layout *layout = method_layout_of(view->layout);
    struct record record = view_record(view, method_constant_part(view, method));
    const typeof(view->layout->constant) *bit = &view->layout->constant;
    const int64_t annotations[ANNOTATION_KINDS] = {
        bit->has_annotations, bit->has_parameter_annotations, bit->has_type_annotations,
        bit->has_default_annotations};
    int64_t flags = (int64_t)record_get(&record, view->layout->field.constant_method_flags);
    uint64_t size = record_get(&record, view->layout->field.constant_method_words) * WORD;
    struct tail tail = {view, {method->bytecodes.end, record.address + size}, false};
    struct method_tables found = {
        .stack_map = record_get(&record, layout->stack_map),
        .max_stack = (uint16_t)record_get(&record, layout->max_stack),
        .max_locals = (uint16_t)record_get(&record, layout->max_locals),
        .argument_slots = (uint16_t)record_get(&record, layout->argument_slots),
    };
    for (unsigned kind = 0; kind < ANNOTATION_KINDS; kind++)
        if (flags & annotations[kind])
            take_back(&tail, &found.annotations[kind], WORD);
    if (flags & bit->has_generic_signature)
        take_back(&tail, &found.generic_index, sizeof found.generic_index);
    if (flags & bit->has_parameters)
        found.parameters = take_table(&tail, &found.parameter_count, sizeof *found.parameters);
    if (flags & bit->has_checked_exceptions)
        found.thrown = take_table(&tail, &found.thrown_count, sizeof *found.thrown);
    if (flags & bit->has_handlers)
        found.handlers = take_table(&tail, &found.handler_count, sizeof *found.handlers);
    if (flags & bit->has_local_variables)
        found.locals = take_table(&tail, &found.local_count, sizeof *found.locals);
    bool is_read = !layout->missing && !record.failed && !tail.failed;
    *tables = is_read ? found : (struct method_tables){0};
    return is_read;
}

struct local_name method_local_at(struct view *view, const struct java_method *method,
                                  const struct method_tables *tables, unsigned slot, int bci) {
    for (size_t i = 0; i < tables->local_count; i++) {
        const struct local_variable_row *row = &tables->locals[i];
        if (row->slot != slot || bci < row->start_bci || bci >= row->start_bci + row->length)
            continue;
        struct local_name local = {pool_text(view, method->pool, row->name_index),
                                   pool_text(view, method->pool, row->signature_index)};
        if (local.name && local.signature)
            return local;
    }
    return (struct local_name){0};
}

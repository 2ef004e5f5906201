#include "hotspot/classes/methods.h"

#include <inttypes.h>

#include "hotspot/layout/class_layout.h"
#include "hotspot/objects/objects.h"

#define ACCESS_NATIVE 0x100

/*
 * Method's vtable may have no symbol, but a method shares it with its class's other methods, or has
 * a copy of it if only one of the two comes from the CDS archive (cppVtables.cpp).
 */
static bool belongs_to_class(struct view *view, uint64_t method, uint64_t klass) {
    struct class_members methods = class_members(view, klass, view->layout->field.class_methods);
    uint64_t vtable = memory_pointer(&view->memory, method);
    if (!vtable || !methods.count)
        return false;
    uint64_t sibling_vtable = memory_pointer(&view->memory, class_member(view, methods, 0));
    uint64_t entries[2][4];
    return vtable == sibling_vtable ||
           (memory_read(&view->memory, vtable, entries[0], sizeof entries[0]) &&
            memory_read(&view->memory, sibling_vtable, entries[1], sizeof entries[1]) &&
            memcmp(entries[0], entries[1], sizeof entries[0]) == 0);
}

/* Java appends a number to the name of an anonymous class (Klass::external_name in JDK 8). */
static const char *anonymous_suffix(struct view *view, uint64_t klass) {
    if (!class_is_anonymous(view, klass))
        return "";
    if (!view->layout->quirks.anonymous_class_ends_in_hash)
        return arena_printf(view->arena, "/0x%016" PRIx64, klass);
    if (view->is_collecting)
        return "";
    uint32_t hash = object_hash(view, class_mirror(view, klass));
    return hash ? arena_printf(view->arena, "/%u", hash) : "";
}

static const char *qualified_name(struct view *view, const struct java_method *method) {
    return arena_printf(view->arena, "%s%s.%s", class_java_name(view, method->class_address) ?: "",
                        anonymous_suffix(view, method->class_address), method->method_name);
}

static const char *module_of(struct view *view, uint64_t klass) {
    uint64_t module = object_at(view, class_mirror(view, klass), "module");
    const char *name = string_text(view, object_at(view, module, "name"));
    uint64_t descriptor = object_at(view, module, "descriptor");
    const char *version =
        string_text(view, object_at(view, object_at(view, descriptor, "version"), "version"));
    return name && version ? arena_printf(view->arena, "%s@%s", name, version) : name;
}

static const char *source_file(struct view *view, uint64_t klass, uint64_t own_pool) {
    const typeof(view->layout->field) *field = &view->layout->field;
    if (field->pool_source_file.size)
        return pool_text(view, own_pool, view_pointer(view, own_pool, field->pool_source_file));
    return pool_text(view, view_pointer(view, klass, field->class_pool),
                     view_pointer(view, klass, field->class_source_file));
}

static bool read_method(struct view *view, uint64_t address, struct java_method *method) {
    const typeof(view->layout->field) *field = &view->layout->field;
    struct record record = view_record(view, address);
    struct record constant = view_record(view, record_get(&record, field->method_constant_part));
    uint64_t pool = record_get(&constant, field->constant_method_pool);
    uint64_t klass = view_pointer(view, pool, field->pool_holder);
    uint64_t current_pool = view_pointer(view, klass, field->class_pool);
    if (!klass || view_pointer(view, current_pool, field->pool_holder) != klass ||
        !belongs_to_class(view, address, klass))
        return false;

    uint64_t code = constant.address + view->layout->size.constant_method;
    uint64_t end = constant.address + record_get(&constant, field->constant_method_words) * WORD;
    uint16_t name_index = (uint16_t)record_get(&constant, field->constant_method_name);
    *method = (struct java_method){
        .address = address,
        .class_address = klass,
        .class_name = class_name(view, klass),
        .method_name = pool_text(view, pool, name_index),
        .pool = pool,
        .name_index = name_index,
        .signature = pool_text(view, pool, record_get(&constant, field->constant_method_signature)),
        .source_file = source_file(view, klass, pool),
        .access_flags = record_get(&record, field->method_access) & UINT16_MAX,
        .bytecodes = {code, code + record_get(&constant, field->constant_method_code_size)},
    };
    method->is_native = method->access_flags & ACCESS_NATIVE;
    if (record_get(&constant, field->constant_method_flags) &
        (uint64_t)view->layout->constant.has_line_table)
        method->line_table = (struct range){method->bytecodes.end, MIN(end, code + MIB)};
    if (record.failed || constant.failed || !method->class_name || !method->method_name ||
        !method->signature || method->signature[0] != '(')
        return false;
    method->name = qualified_name(view, method);
    method->module =
        view->decoded->has_modules && !view->is_collecting ? module_of(view, klass) : NULL;
    return true;
}

const struct java_method *method_at(struct view *view, uint64_t address) {
    const struct java_method *known = address_map_get(&view->decoded->methods, address);
    struct java_method method;
    if (known || address % WORD || !read_method(view, address, &method))
        return known;
    view->decoded->methods_read++;
    known = arena_copy(view->arena, &method, sizeof method);
    address_map_put(&view->decoded->methods, address, known);
    return known;
}

bool methods_unchanged(struct view *view, const struct java_method *const *methods, size_t count) {
    const typeof(view->layout->field) *field = &view->layout->field;
    size_t size = view->layout->size.constant_method;
    AUTO_FREE struct span *spans = calloc(count + 1, sizeof *spans);
    AUTO_FREE uint8_t *bytes = calloc(count + 1, size);
    bool unchanged = spans && bytes;
    for (size_t i = 0; unchanged && i < count; i++)
        spans[i] = (struct span){method_constant_part(view, methods[i]), bytes + i * size, size, 0};
    if (unchanged)
        view->memory.target->operations->read(view->memory.target, spans, count);
    for (size_t i = 0; unchanged && i < count; i++) {
        struct record now = {.copy = &spans[i], .address = spans[i].address};
        unchanged = record_get(&now, field->constant_method_pool) == methods[i]->pool &&
                    record_get(&now, field->constant_method_name) == methods[i]->name_index;
    }
    return unchanged;
}

/* The encoding is that of CompressedLineNumberReadStream::read_pair in method.cpp. */
bool line_table_next(struct stream *table, struct line_entry *entry) {
    enum { END = 0, ESCAPE = 0xff };
    uint8_t byte = stream_byte(table);
    entry->bci += byte == ESCAPE ? stream_signed(table) : byte >> 3;
    entry->line += byte == ESCAPE ? stream_signed(table) : byte & 7;
    return byte != END;
}

int line_table_find(struct stream *table, int bci) {
    struct line_entry entry = {0}, best = {0};
    while (line_table_next(table, &entry)) {
        if (entry.bci > bci || entry.bci < best.bci)
            continue;
        best = entry;
        if (entry.bci == bci)
            break;
    }
    return table->failed || best.line < 0 || best.line > UINT16_MAX ? 0 : (int)best.line;
}

/*
 * The interpreter tells the compilation policy of a method only when a counter passes its mask
 * (oops/methodCounters.cpp). JDK 8 has no such fields, and keeps three bits below the count.
 */
static bool has_passed_mask(struct view *view, uint64_t counters, struct vm_field counter,
                            struct vm_field mask_field, unsigned usual_bits) {
    uint32_t count;
    uint64_t mask =
        mask_field.size ? view_pointer(view, counters, mask_field) : (8U << usual_bits) - 8;
    return !memory_read(&view->memory, counters + counter.place, &count, sizeof count) || !mask ||
           count > mask;
}

bool method_may_have_been_compiled(struct view *view, const struct java_method *method) {
    const struct method_counter_layout *fields = method_counter_layout_of(view->layout);
    struct record record = view_record(view, method->address);
    uint64_t code = record_get(&record, fields->code),
             profile = record_get(&record, fields->profile);
    uint64_t counters = record_get(&record, fields->counters);
    return record.failed || fields->missing || !view->layout->is_interpreting || code || profile ||
           (counters && (has_passed_mask(view, counters, fields->calls, fields->call_mask, 7) ||
                         has_passed_mask(view, counters, fields->loops, fields->loop_mask, 10)));
}

int method_line(struct view *view, const struct java_method *method, int bci) {
    struct stream table = jvm_stream(view, method->line_table);
    return line_table_find(&table, bci);
}

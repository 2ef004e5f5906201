#include "analysis/code/code_records.h"

#include "hotspot/classes/methods.h"
#include "hotspot/classes/variables.h"
#include "hotspot/objects/object_fields.h"
#include "hotspot/objects/values.h"

#define MAX_VALUES 2000000 /* of one nmethod */
#define MAX_OBJECTS 1024   /* of one record */

struct reading {
    struct record_reader *reader;
    uint64_t object_ids[MAX_OBJECTS];
    size_t object_count;
    bool failed;
};

void record_reader_deinit(struct record_reader *reader) {
    address_map_clear(&reader->titles);
}

const struct titled_method *titled_method_of(struct record_reader *reader,
                                             const struct java_method *method) {
    struct view *view = reader->view;
    struct titled_method *title = address_map_get(&reader->titles, method->address);
    if (title || !(title = arena_alloc(view->arena, sizeof *title)))
        return title;
    struct error ignored;
    AUTO_METADATA_READER struct metadata_reader metadata = {.view = view, .error = &ignored};
    const struct class_title *holder = metadata_class(&metadata, method->class_address);
    *title = (struct titled_method){.method = method, .holder = metadata.failed ? NULL : holder};
    if (method_tables_read(view, method, &title->tables) && title->tables.generic_index)
        title->generic = pool_text(view, method->pool, title->tables.generic_index);
    address_map_put(&reader->titles, method->address, title);
    return title;
}

/* Each value takes at least a byte of the stream. */
static struct code_value *make_room(struct reading *reading, const struct scope_values *values,
                                    size_t count) {
    struct record_reader *reader = reading->reader;
    reading->failed |= values->stream.failed || values->count > range_size(values->stream.left) ||
                       count > MAX_VALUES - reader->value_count;
    if (reading->failed || !count)
        return NULL;
    reader->value_count += count;
    struct code_value *items = arena_array(reader->view->arena, count, sizeof *items);
    reading->failed = !items;
    return items;
}

static struct code_value describe(struct reading *reading, const struct scope_values *values,
                                  struct scope_value value) {
    struct view *view = reading->reader->view;
    struct code_value found = {.place =
                                   value.place == VALUE_UNKNOWN ? values->location : value.place,
                               .type_name = values->type_name,
                               .bits = value.at};
    reading->failed |= values->stream.failed;
    if (found.place == VALUE_IN_FRAME) {
        found.slot = (struct frame_slot){NULL, value.at};
    } else if (found.place == VALUE_IN_REGISTER) {
        found.slot = frame_slot_named(view, value.at);
    } else if (found.place == VALUE_IN_CODE) {
        reading->failed |= !memory_read(&view->memory, value.at, &found.bits, WORD);
    } else if (found.place == VALUE_NEVER_MADE) {
        for (found.bits = 0;
             found.bits < reading->object_count && reading->object_ids[found.bits] != value.at;)
            found.bits++;
        reading->failed |= found.bits == reading->object_count;
    }
    return found;
}

static struct code_value take_value(struct reading *reading, struct scope_values *values) {
    return describe(reading, values, scope_values_next(values));
}

static struct scope_values open_list(const struct reading *reading, uint32_t offset) {
    return scope_values_open(reading->reader->view, reading->reader->blob, offset);
}

/* They are named as the locals of `scope`, unless that is NULL. */
static code_values read_list(struct reading *reading, struct scope_values values,
                             const struct code_scope *scope) {
    struct code_value *items = make_room(reading, &values, values.count);
    for (uint32_t i = 0; items && i < values.count; i++) {
        items[i] = take_value(reading, &values);
        if (scope)
            items[i].name = method_local_at(values.view, scope->title->method,
                                            &scope->title->tables, i, scope->bci)
                                .name;
    }
    return (code_values){items, items ? values.count : 0};
}

static code_values read_monitors(struct reading *reading, struct scope_values values) {
    size_t count = (size_t)values.count * 2;
    struct code_value *items = make_room(reading, &values, count);
    for (size_t i = 0; items && i < count; i += 2) {
        items[i + 1] = describe(reading, &values, scope_values_next_location(&values));
        items[i] = take_value(reading, &values);
        stream_byte(&values.stream); /* whether the lock is eliminated */
    }
    return (code_values){items, items ? count : 0};
}

struct member {
    uint64_t order;
    const char *name;
    char type;
};

/* In the order of the compiler's records, which hold a filler before each long and double. */
static code_values read_fields(struct reading *reading, struct scope_values values,
                               struct object_fields fields) {
    AUTO_FREE struct member *members = calloc(fields.count + 1, sizeof *members);
    size_t expected = fields.count;
    for (size_t i = 0; members && i < fields.count; i++) {
        const struct object_field *field = &fields.items[i];
        bool by_declaration = values.view->layout->quirks.object_values_follow_declarations;
        members[i] =
            (struct member){by_declaration ? i : field->offset, field->name, *field->signature};
        expected += takes_two_slots(*field->signature);
    }
    if (!members || expected != values.count)
        return read_list(reading, values, NULL);
    sort_by_address(members, fields.count, sizeof *members);
    struct code_value *items = make_room(reading, &values, fields.count);
    for (uint32_t i = 0; items && i < fields.count; i++) {
        if (takes_two_slots(members[i].type))
            scope_values_next(&values);
        items[i] = take_value(reading, &values);
        items[i].name = members[i].name;
    }
    return (code_values){items, items ? fields.count : 0};
}

static code_values read_elements(struct reading *reading, struct scope_values values, char type) {
    uint32_t count = values.count >> takes_two_slots(type);
    struct code_value *items = make_room(reading, &values, count);
    for (uint32_t i = 0; items && i < count; i++) {
        if (takes_two_slots(type))
            scope_values_next(&values);
        items[i] = take_value(reading, &values);
    }
    return (code_values){items, items ? count : 0};
}

/* The JVM may be running, so the mirror counts only if it has not moved meanwhile. */
static uint64_t class_of_constant(struct view *view, struct scope_value mirror) {
    uint64_t before, after;
    if (mirror.place != VALUE_IN_CODE || !memory_read(&view->memory, mirror.at, &before, WORD))
        return 0;
    uint64_t klass =
        class_of_mirror(view, declared_object_of(view, before, false, "Ljava/lang/Class;"));
    return is_class(view, klass) && target_read(view->memory.target, mirror.at, &after, WORD) &&
                   after == before
               ? klass
               : 0;
}

static struct code_object read_object(struct reading *reading, const struct scope_object *object) {
    struct view *view = reading->reader->view;
    uint64_t klass = object->is_merge ? 0 : class_of_constant(view, object->mirror);
    struct code_object found = {klass ? class_name(view, klass) : NULL,
                                .is_merge = object->is_merge};
    struct object_fields fields;
    if (found.class_name && found.class_name[0] == '[')
        found.members = read_elements(reading, object->members, found.class_name[1]);
    else if (found.class_name && instance_fields(view, klass, &fields))
        found.members = read_fields(reading, object->members, fields);
    else
        found.members = read_list(reading, object->members, NULL);
    return found;
}

static void read_objects(struct reading *reading, struct code_record *record) {
    struct view *view = reading->reader->view;
    const struct blob *blob = reading->reader->blob;
    struct scope_values pool = open_list(reading, nmethod_objects_at(view, blob, record->address));
    if (!pool.count)
        return;
    while (reading->object_count < MIN(pool.count, MAX_OBJECTS))
        reading->object_ids[reading->object_count++] = scope_values_next(&pool).at;
    struct code_object *objects = arena_array(view->arena, reading->object_count, sizeof *objects);
    reading->failed |= !objects || pool.stream.failed || pool.count > MAX_OBJECTS;
    for (size_t i = 0; objects && !reading->failed && i < pool.count; i++) {
        struct scope_object object;
        reading->failed =
            !scope_object_find(view, blob, record->address, reading->object_ids[i], &object);
        if (!reading->failed)
            objects[i] = read_object(reading, &object);
    }
    record->objects.items = objects;
    record->objects.count = reading->failed ? 0 : pool.count;
}

bool code_record_read(struct record_reader *reader, uint64_t pc, struct code_record *record) {
    struct view *view = reader->view;
    const struct blob *blob = reader->blob;
    struct scope found[MAX_INLINING];
    size_t count = nmethod_decode_scopes(view, blob, nmethod_scope_at(view, blob, pc), found);
    if (count && !same_method(found[count - 1].method, blob->nmethod.method))
        count = 0;
    struct code_scope *scopes = arena_array(view->arena, count + 1, sizeof *scopes);
    *record = (struct code_record){.address = pc, .scopes = scopes, .scope_count = count};
    if (!scopes || !count)
        return scopes != NULL;
    struct reading reading = {.reader = reader};
    read_objects(&reading, record);
    for (size_t i = 0; i < count; i++) {
        struct code_scope *scope = &scopes[i];
        *scope = (struct code_scope){.title = titled_method_of(reader, found[i].method),
                                     .bci = found[i].bci,
                                     .line = method_line(view, found[i].method, found[i].bci)};
        if (!scope->title)
            return false;
        scope->locals = read_list(&reading, open_list(&reading, found[i].locals), scope);
        scope->operands = read_list(&reading, open_list(&reading, found[i].operands), NULL);
        scope->monitors = read_monitors(&reading, open_list(&reading, found[i].monitors));
    }
    record->lacks_values = reading.failed;
    return true;
}

struct java_value code_constant(const struct code_value *value) {
    if (strcmp(value->type_name, "oop") == 0)
        return (struct java_value){.type = 'L', .bits = value->bits};
    if (strcmp(value->type_name, "int") == 0)
        return primitive_value('I', value->bits);
    return primitive_value(strcmp(value->type_name, "long") == 0 ? 'J' : 'D', value->bits);
}

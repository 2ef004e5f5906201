#include "unwind/values/variable_values.h"

#include "hotspot/objects/values.h"
#include "hotspot/values/value_tree.h"

/* Limits on the objects that one variable leads to, which may form a cycle. */
#define MAX_NESTING 4
#define MAX_MEMBERS 512

#define BAD_RECORD "the compiler's record of it cannot be read"

struct record_reading {
    struct walk *walk;
    const struct blob *blob;
    uint64_t pc;
    unsigned depth;
    size_t members_left;
};

struct member {
    uint64_t order;
    struct java_variable variable;
};

typedef ARRAY_OF(struct member) member_list;

static bool holds_null(struct view *view, struct frame_word word) {
    if (word.is_narrow)
        return !(uint32_t)word.bits;
    /* C2 may decode a narrow null untested (Matcher::gen_narrow_oop_implicit_null_checks). */
    return is_null_reference(view, word.bits) ||
           (view->layout->compressed_oops &&
            word.bits == view_pointer(view, 0, view->layout->field.oop_base));
}

struct variable_value value_of_word(struct walk *walk, const struct java_variable *variable,
                                    struct frame_word word) {
    struct view *view = walk->view;
    struct variable_value found = {variable, VARIABLE_KNOWN, .value = {.type = 'L'}};
    if (slot_type(*variable->signature) != 'L') {
        found.value = primitive_value(*variable->signature, word.bits);
        return found;
    }
    if (holds_null(view, word))
        return found;
    if (view->is_collecting || !view->layout->has[NEED_OBJECTS])
        return unknown_value(variable, view->is_collecting ? "a collection is moving the objects"
                                                           : "this JVM's objects cannot be read");
    uint64_t object = is_current_address(walk, word)
                          ? word.bits
                          : declared_object_of(view, dated_reference(walk, word), word.is_narrow,
                                               variable->signature);
    if (!object && uses_zgc(view))
        return unknown_value(variable,
                             "ZGC has yet to update the frame, and its object cannot be told");
    found.value = reference_value(view, object);
    found.preview = value_preview(view, &found.value);
    return found.value.class_name ? found : unknown_value(variable, "its object cannot be read");
}

/* In the order of the compiler's records. */
static bool list_fields(struct view *view, uint64_t klass, member_list *members) {
    bool by_declaration = view->layout->quirks.object_values_follow_declarations;
    struct lineage up = lineage_of(view, klass);
    for (; up.klass; lineage_climb(&up)) {
        uint64_t superclasses_first = (uint64_t)(MAX_CLASS_DEPTH - up.depth) << 32;
        struct field_reader reader = fields_open(view, up.klass);
        for (struct field_record field; fields_next(&reader, &field);) {
            if (field.is_injected || field.access_flags & ACCESS_STATIC)
                continue;
            struct member *member = members->count < MAX_MEMBERS ? ARRAY_PUSH(members) : NULL;
            const char *signature = field_signature(&reader, &field);
            if (!member || !signature || !*signature)
                return false;
            *member =
                (struct member){by_declaration ? superclasses_first | members->count : field.offset,
                                {ROLE_FIELD, 0, field_name(&reader, &field), signature}};
        }
        if (reader.stream.failed)
            return false;
    }
    sort_by_address(members->items, members->count, sizeof *members->items);
    return up.depth < MAX_CLASS_DEPTH;
}

static bool list_elements(const char *signature, uint32_t length, member_list *members) {
    for (uint32_t i = 0; i < length; i++) {
        struct member *member = i < MAX_MEMBERS ? ARRAY_PUSH(members) : NULL;
        if (!member)
            return false;
        member->variable = (struct java_variable){ROLE_ELEMENT, i, NULL, signature};
    }
    return true;
}

static struct variable_value read_next(struct record_reading *reading,
                                       const struct java_variable *variable,
                                       struct scope_values *values);

// NOLINTBEGIN(misc-no-recursion): MAX_NESTING bounds it
/* Returns why it has none, or NULL. */
static const char *read_members(struct record_reading *reading, const member_list *members,
                                struct scope_values *values, struct variable_value *object) {
    struct arena *arena = reading->walk->view->arena;
    size_t count = members->count, value_count = count;
    for (size_t i = 0; i < count; i++)
        value_count += takes_two_slots(*members->items[i].variable.signature);
    if (value_count != values->count)
        return "the compiler's record does not match its fields";
    if (count && (reading->depth >= MAX_NESTING || count > reading->members_left))
        return "its contents are past the limit";
    reading->members_left -= count;
    const struct member *kept = arena_copy(arena, members->items, count * sizeof *kept);
    struct variable_value *items = arena_array(arena, count, sizeof *items);
    if (count && (!kept || !items))
        return "out of memory";
    reading->depth++;
    for (size_t i = 0; i < count; i++)
        items[i] = read_next(reading, &kept[i].variable, values);
    reading->depth--;
    object->members = items;
    object->member_count = count;
    return NULL;
}

static struct variable_value read_object(struct record_reading *reading,
                                         const struct java_variable *variable,
                                         struct scope_object *object) {
    struct view *view = reading->walk->view;
    uint64_t klass = class_of_scope_object(reading->walk, object);
    const char *name = klass ? class_name(view, klass) : NULL;
    if (!name)
        return unknown_value(variable,
                             "the compiler never made its object, whose class cannot be read");
    struct variable_value found = {variable, VARIABLE_ELIMINATED,
                                   .value = {.type = 'L', .class_name = name}};
    bool is_array = name[0] == '[' && name[1];
    if (is_array)
        found.value.length = object->members.count >> takes_two_slots(name[1]);
    member_list members = {0};
    bool is_listed = is_array ? list_elements(name + 1, found.value.length, &members)
                              : list_fields(view, klass, &members);
    found.note = is_listed ? read_members(reading, &members, &object->members, &found)
                           : "its contents cannot be listed";
    free(members.items);
    return found;
}

static struct scope_value choose_merged(struct walk *walk, struct scope_object *merge) {
    struct frame_word word;
    if (merge->selector.form != FORM_32_BITS || !read_scope_value(walk, merge->selector, &word))
        return (struct scope_value){0};
    if (word.bits == UINT32_MAX)
        return merge->real_object;
    struct scope_value chosen = {0};
    for (uint64_t i = 0; word.bits < MIN(merge->members.count, MAX_MEMBERS) && i <= word.bits; i++)
        chosen = scope_values_next(&merge->members);
    return chosen;
}

static bool has_form_of(struct scope_value value, char type) {
    if (slot_type(type) == 'L')
        return value.form == FORM_REFERENCE || value.form == FORM_NARROW_REFERENCE;
    return value.form == (takes_two_slots(type) ? FORM_64_BITS : FORM_32_BITS);
}

static struct variable_value read_next(struct record_reading *reading,
                                       const struct java_variable *variable,
                                       struct scope_values *values) {
    struct walk *walk = reading->walk;
    struct scope_value value = scope_values_next(values);
    if (takes_two_slots(*variable->signature)) {
        struct scope_value second = scope_values_next(values);
        value = value.place == VALUE_DEAD ? value : second;
    }
    if (value.place == VALUE_DEAD)
        return (struct variable_value){variable, .state = VARIABLE_OPTIMIZED_AWAY};
    struct scope_object object;
    for (unsigned merges = 0;
         merges < MAX_NESTING && value.place == VALUE_NEVER_MADE &&
         has_form_of(value, *variable->signature) &&
         scope_object_find(walk->view, reading->blob, reading->pc, value.at, &object);
         merges++) {
        if (!object.is_merge)
            return read_object(reading, variable, &object);
        value = choose_merged(walk, &object);
    }
    struct frame_word word;
    if (has_form_of(value, *variable->signature) && read_scope_value(walk, value, &word))
        return value_of_word(walk, variable, word);
    return unknown_value(variable, value.place == VALUE_IN_REGISTER
                                       ? "it is in a register that cannot be found"
                                       : BAD_RECORD);
}
// NOLINTEND(misc-no-recursion)

struct variable_value value_on_record(struct walk *walk, const struct java_variable *variable,
                                      struct scope_values *values, uint64_t pc) {
    struct record_reading reading = {walk, values->blob, pc, 0, MAX_MEMBERS};
    return read_next(&reading, variable, values);
}

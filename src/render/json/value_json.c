#include "render/json/value_json.h"

#include "render/names.h"
#include "render/text/locals_text.h"
#include "render/text/tree_text.h"
#include "render/text/value_text.h"

void json_value_members(yajl_gen json, const struct java_value *value) {
    if (value->class_name) {
        JSON_WRITTEN(json, "class", write_class_name, value->class_name);
        json_pointer(json, "address", value->bits);
        if (value->class_name[0] == '[')
            json_number(json, "length", value->length);
        json_string(json, "text", value->text);
        json_flag(json, "text_cut", value->is_cut);
    } else if (value->type == 'L' && value->bits) {
        json_address(json, "bad_reference", value->bits);
    } else {
        /* As text, since JSON's numbers have no room for a long or a NaN. */
        JSON_WRITTEN(json, "value", write_java_value, value);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): eliminated objects nest only a few deep
static void put_variable(yajl_gen json, const struct variable_value *found) {
    static const char *const STATES[] = {[VARIABLE_KNOWN] = "known",
                                         [VARIABLE_OPTIMIZED_AWAY] = "optimized_away",
                                         [VARIABLE_ELIMINATED] = "eliminated",
                                         [VARIABLE_UNKNOWN] = "unknown"};
    const struct java_variable *variable = found->variable;
    if (variable->role != ROLE_FIELD && variable->role != ROLE_ELEMENT) {
        json_string(json, "kind", variable_role_name(variable->role));
        json_number(json, "slot", variable->index);
    }
    json_string(json, "name", variable->name);
    JSON_WRITTEN(json, "type", write_type, variable->signature);
    json_string(json, "state",
                found->state == VARIABLE_KNOWN && found->note ? "doubtful" : STATES[found->state]);
    if (found->value.class_name || found->state == VARIABLE_KNOWN)
        json_value_members(json, &found->value);
    json_display(json, found->preview);
    if (found->state == VARIABLE_ELIMINATED && !found->note)
        JSON_ARRAY (json, "members")
            for (size_t i = 0; i < found->member_count; i++)
                JSON_OBJECT (json, NULL)
                    put_variable(json, &found->members[i]);
    json_string(json, "note", found->note);
}

void json_locals_members(yajl_gen json, const struct frame_locals *locals) {
    json_string(json, "locals_unknown", locals->unknown);
    if (!locals->unknown)
        JSON_ARRAY (json, "locals")
            for (size_t i = 0; i < locals->count; i++)
                JSON_OBJECT (json, NULL)
                    put_variable(json, &locals->items[i]);
}

static const char *kind_name(const struct value_tree *value) {
    static const char *const FAMILIES[] = {"array", "list", "set", "queue", "map"};
    static const char *const SHAPES[] = {
        [SHAPE_BOX] = "scalar",    [SHAPE_BUILDER] = "string", [SHAPE_SPELLED] = "scalar",
        [SHAPE_HOLDER] = "holder", [SHAPE_ENTRY] = "entry",    [SHAPE_RECORD] = "record",
        [SHAPE_OBJECT] = "object", [SHAPE_STATICS] = "class",  [SHAPE_CYCLE] = "cycle",
        [SHAPE_CLOSED] = "object"};
    const struct java_value *self = &value->self;
    if (value->shape != SHAPE_PLAIN)
        return SHAPES[value->shape] ?: FAMILIES[value->family];
    if (self->class_name)
        return is_string_value(self) ? "string" : "class";
    return self->type != 'L' ? "scalar" : self->bits ? "unknown" : "null";
}

// NOLINTBEGIN(misc-no-recursion): the reader has bounded the nesting
static void put_tree(yajl_gen json, const char *key, const struct value_tree *value) {
    JSON_OBJECT (json, key)
        json_tree_members(json, value);
}

static void put_list(yajl_gen json, const char *key, const struct value_tree *value) {
    JSON_ARRAY (json, key)
        for (size_t i = 0; i < value->members.count; i++)
            put_tree(json, NULL, &value->members.items[i]);
}

void json_tree_members(yajl_gen json, const struct value_tree *value) {
    enum value_shape shape = value->shape;
    json_string(json, "name", value->name);
    json_string(json, "kind", kind_name(value));
    if (value->self.type)
        json_value_members(json, &value->self);
    if (shape == SHAPE_BOX)
        JSON_WRITTEN(json, "value", write_primitive, &value->primitive);
    if (shape == SHAPE_SPELLED)
        json_string(json, "value", value->label);
    if (shape == SHAPE_HOLDER && value->members.count)
        put_tree(json, "content", value->members.items);
    if (shape == SHAPE_ENTRY && value->members.count == 2) {
        put_tree(json, "key", &value->members.items[0]);
        put_tree(json, "content", &value->members.items[1]);
    }
    if (shape == SHAPE_SEQUENCE || shape == SHAPE_MAP) {
        if (value->size != SIZE_UNKNOWN)
            json_unsigned(json, "size", value->size);
        put_list(json, shape == SHAPE_MAP ? "entries" : "elements", value);
    }
    if (shape == SHAPE_RECORD || shape == SHAPE_OBJECT || shape == SHAPE_STATICS)
        put_list(json, "fields", value);
    json_flag(json, "cut", value->is_cut || shape == SHAPE_CLOSED);
    json_string(json, "note", value->note);
}
// NOLINTEND(misc-no-recursion)

void json_display(yajl_gen json, const struct value_tree *value) {
    if (value)
        JSON_WRITTEN(json, "display", write_value_tree, value);
}

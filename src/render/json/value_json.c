#include "render/json/value_json.h"

#include "render/json/tree_json.h"
#include "render/names.h"
#include "render/text/locals_text.h"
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

#include "render/json/locals_json.h"

#include "render/names.h"
#include "render/text/locals_text.h"
#include "render/text/value_text.h"

/* Takes the text that has been written to `scratch`. */
static void put_scratch(yajl_gen json, const char *key, struct writer *scratch) {
    json_string(json, key, writer_string(scratch));
    scratch->size = 0;
}

static void put_object(yajl_gen json, struct writer *scratch, const struct java_value *value) {
    bool is_array = value->class_name[0] == '[';
    if (is_array)
        write_type(scratch, value->class_name);
    else
        write_object_type(scratch, value);
    put_scratch(json, "class", scratch);
    if (value->bits)
        json_address(json, "address", value->bits);
    if (is_array)
        json_number(json, "length", value->length);
    json_string(json, "text", value->text);
    json_flag(json, "text_cut", value->is_cut);
}

// NOLINTNEXTLINE(misc-no-recursion): eliminated objects nest only a few deep
static void put_variables(yajl_gen json, struct writer *scratch, const char *key,
                          const struct variable_value *items, size_t count) {
    static const char *const STATES[] = {[VARIABLE_KNOWN] = "known",
                                         [VARIABLE_OPTIMIZED_AWAY] = "optimized_away",
                                         [VARIABLE_ELIMINATED] = "eliminated",
                                         [VARIABLE_UNKNOWN] = "unknown"};
    json_open_array(json, key);
    for (size_t i = 0; i < count; i++) {
        const struct variable_value *found = &items[i];
        const struct java_variable *variable = found->variable;
        json_open_object(json, NULL);
        if (variable->role != ROLE_FIELD && variable->role != ROLE_ELEMENT) {
            json_string(json, "kind", variable_role_name(variable->role));
            json_number(json, "slot", variable->index);
        }
        json_string(json, "name", variable->name);
        write_type(scratch, variable->signature);
        put_scratch(json, "type", scratch);
        json_string(json, "state",
                    found->state == VARIABLE_KNOWN && found->note ? "doubtful"
                                                                  : STATES[found->state]);
        if (found->value.class_name) {
            put_object(json, scratch, &found->value);
        } else if (found->state == VARIABLE_KNOWN) {
            /* As text, since JSON's numbers have no room for a long or a NaN. */
            write_java_value(scratch, &found->value);
            put_scratch(json, "value", scratch);
        }
        if (found->state == VARIABLE_ELIMINATED && !found->note)
            put_variables(json, scratch, "members", found->members, found->member_count);
        json_string(json, "note", found->note);
        json_close_object(json);
    }
    json_close_array(json);
}

void json_locals_members(yajl_gen json, const struct frame_locals *locals) {
    AUTO_WRITER struct writer scratch = {0};
    json_string(json, "locals_unknown", locals->unknown);
    if (!locals->unknown)
        put_variables(json, &scratch, "locals", locals->items, locals->count);
}

#include "render/json/vm_json.h"

#include "analysis/values/catalog_entries.h"
#include "analysis/values/properties.h"
#include "hotspot/perf_counters.h"
#include "render/json/value_json.h"
#include "render/text/value_text.h"
#include "target/process/process_list.h"

static void put_type(yajl_gen json, const struct vm_type_entry *type) {
    json_string(json, "kind", "type");
    json_string(json, "name", type->name);
    json_string(json, "superclass", *type->superclass ? type->superclass : NULL);
    if (type->size != UNKNOWN_SIZE)
        json_unsigned(json, "bytes", type->size);
    json_flag(json, "oop", type->is_oop);
    json_flag(json, "integer", type->is_integer);
    json_flag(json, "unsigned", type->is_integer && type->is_unsigned);
}

static void put_field(yajl_gen json, const struct vm_field_entry *field) {
    json_string(json, "kind", "field");
    json_string(json, "owner", field->owner);
    json_string(json, "name", field->name);
    json_string(json, "type", field->type);
    json_flag(json, "static", field->is_static);
    if (field->is_static)
        json_address(json, "address", field->place);
    else
        json_number(json, "offset", (int64_t)field->place);
}

void render_entries_json(struct writer *out, const void *result) {
    const struct catalog_entries *entries = result;
    for (size_t i = 0; i < entries->types.count; i++)
        JSON_RECORD (json, out)
            put_type(json, &entries->types.items[i]);
    for (size_t i = 0; i < entries->fields.count; i++)
        JSON_RECORD (json, out)
            put_field(json, &entries->fields.items[i]);
    for (size_t i = 0; i < entries->constants.count; i++)
        JSON_RECORD (json, out) {
            const struct vm_constant_entry *constant = &entries->constants.items[i];
            json_string(json, "kind", constant->is_long ? "long_constant" : "int_constant");
            json_string(json, "name", constant->name);
            json_number(json, "value", constant->value);
        }
}

static void put_flag(yajl_gen json, const struct flag_value *flag) {
    static const char *const ORIGINS[ORIGIN_MASK + 1] = {
        [ORIGIN_DEFAULT] = "default",         [ORIGIN_COMMAND_LINE] = "command_line",
        [ORIGIN_ENVIRONMENT] = "environment", [ORIGIN_FILE] = "config_file",
        [ORIGIN_MANAGEMENT] = "management",   [ORIGIN_ERGONOMIC] = "ergonomic",
        [ORIGIN_ATTACH] = "attach",           [ORIGIN_INTERNAL] = "internal",
        [ORIGIN_JIMAGE] = "jimage",
    };
    union {
        uint64_t bits;
        double number;
    } real = {flag->bits};
    json_string(json, "name", flag->name);
    json_string(json, "type", flag->type.name);
    if (flag->type.kind == FLAG_BOOLEAN)
        json_bool(json, "value", flag->bits);
    else if (flag->type.kind == FLAG_SIGNED)
        json_number(json, "value", (int64_t)flag->bits);
    else if (flag->type.kind == FLAG_UNSIGNED)
        json_unsigned(json, "value", flag->bits);
    else if (flag->type.kind == FLAG_REAL)
        json_real(json, "value", real.number);
    else
        json_string(json, "value", flag->text);
    json_flag(json, "unreadable", flag->type.kind == FLAG_UNKNOWN);
    json_string(json, "origin", ORIGINS[flag->origin]);
    json_flag(json, "on_command_line",
              flag->was_on_command_line || flag->origin == ORIGIN_COMMAND_LINE);
}

void render_flags_json(struct writer *out, const void *result) {
    const struct flag_values *flags = result;
    for (size_t i = 0; i < flags->count; i++)
        JSON_RECORD (json, out)
            put_flag(json, &flags->items[i]);
}

/* Properties is a Hashtable, and so may hold any object. */
static void put_text_or_object(yajl_gen json, const char *key, const char *object_key,
                               const struct java_value *value) {
    if (is_string_value(value))
        json_string(json, key, value->text);
    else
        JSON_OBJECT (json, object_key)
            json_value_members(json, value);
}

static void put_property(yajl_gen json, const struct property *property) {
    put_text_or_object(json, "name", "name_object", &property->key);
    put_text_or_object(json, "value", "value_object", &property->value);
    json_flag(json, "text_cut", property->key.is_cut || property->value.is_cut);
}

void render_properties_json(struct writer *out, const void *result) {
    const struct properties *properties = result;
    for (size_t i = 0; i < properties->list.count; i++)
        JSON_RECORD (json, out)
            put_property(json, &properties->list.items[i]);
}

void render_settings_json(struct writer *out, const void *result) {
    const struct vm_settings *settings = result;
    JSON_RECORD (json, out) {
        if (settings->has_properties)
            JSON_ARRAY (json, "properties")
                for (size_t i = 0; i < settings->properties.list.count; i++)
                    JSON_OBJECT (json, NULL)
                        put_property(json, &settings->properties.list.items[i]);
        if (settings->has_flags)
            JSON_ARRAY (json, "flags")
                for (size_t i = 0; i < settings->flags.count; i++)
                    JSON_OBJECT (json, NULL)
                        put_flag(json, &settings->flags.items[i]);
        if (settings->has_arguments)
            JSON_ARRAY (json, "arguments")
                for (size_t i = 0; i < settings->arguments.count; i++)
                    json_string(json, NULL, settings->arguments.items[i]);
    }
}

void render_counters_json(struct writer *out, const void *result) {
    static const char *const UNITS[] = {[UNITS_BYTES] = "bytes",
                                        [UNITS_TICKS] = "ticks",
                                        [UNITS_EVENTS] = "events",
                                        [UNITS_HERTZ] = "hertz"};
    const struct perf_counters *counters = result;
    for (size_t i = 0; i < counters->list.count; i++)
        JSON_RECORD (json, out) {
            const struct perf_counter *counter = &counters->list.items[i];
            json_string(json, "name", counter->name);
            if (counter->is_number)
                json_number(json, "value", counter->number);
            else
                json_string(json, "value", counter->text);
            json_string(json, "units",
                        counter->units < COUNT_OF(UNITS) ? UNITS[counter->units] : NULL);
            json_flag(json, "supported", counter->is_supported);
        }
}

void render_processes_json(struct writer *out, const void *result) {
    const struct process_list *list = result;
    for (size_t i = 0; i < list->jvms.count; i++) {
        const struct jvm_process *jvm = &list->jvms.items[i];
        JSON_RECORD (json, out) {
            json_number(json, "pid", jvm->pid);
            json_positive(json, "ns_pid", jvm->namespace_pid);
            json_number(json, "uid", jvm->uid);
            json_string(json, "user", jvm->user);
            json_string(json, "main", jvm->main);
            json_string(json, "libjvm", jvm->libjvm);
            json_flag(json, "libjvm_deleted", jvm->libjvm_deleted);
        }
    }
}

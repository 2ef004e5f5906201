#include "hotspot/code/method_data.h"
#include "render/json/class_json.h"
#include "render/json/json.h"

static void put_seen_type(yajl_gen json, const struct seen_type *type) {
    json_string(json, "class", type->class_name);
    json_flag(json, "several", type->is_unknown);
    json_flag(json, "null_seen", type->was_null);
}

static void put_types(yajl_gen json, const char *key, const struct profile_entry *entry) {
    if (entry->argument_count)
        JSON_ARRAY (json, key)
            for (size_t i = 0; i < entry->argument_count; i++)
                JSON_OBJECT (json, NULL) {
                    json_number(json, "slot", entry->arguments[i].slot);
                    put_seen_type(json, &entry->arguments[i]);
                }
    if (entry->result)
        JSON_OBJECT (json, "result")
            put_seen_type(json, entry->result);
}

static void put_row(yajl_gen json, enum profile_kind kind, const struct profile_row *row) {
    json_string(json, "class", row->class_name);
    if (kind == PROFILE_RET)
        json_number(json, "bci", row->bci);
    json_number(json, kind == PROFILE_ARG_INFO ? "modified" : "count", row->count);
    if (kind == PROFILE_RET || kind == PROFILE_MULTI_BRANCH)
        json_number(json, "displacement", row->displacement);
}

static void put_entry(yajl_gen json, const struct profile_entry *entry) {
    enum profile_kind kind = entry->kind;
    json_string(json, "kind", profile_entry_name(kind));
    json_number(json, "offset", entry->offset);
    json_number(json, "bci", entry->bci);
    json_positive(json, "flags", entry->flags);
    json_string(json, "trap", entry->trap);
    json_flag(json, "recompiled", entry->was_recompiled);
    if (kind != PROFILE_BIT && kind != PROFILE_ARG_INFO && kind != PROFILE_SPECULATIVE_TRAP)
        json_number(json, "count", entry->count);
    if (kind == PROFILE_BRANCH)
        json_number(json, "not_taken", entry->not_taken);
    if (kind == PROFILE_JUMP || kind == PROFILE_BRANCH || kind == PROFILE_MULTI_BRANCH)
        json_number(json, "displacement", entry->displacement);
    json_pointer(json, "speculator", entry->speculator ? entry->speculator->address : 0);
    if (entry->rows)
        JSON_ARRAY (json, "rows")
            for (size_t i = 0; i < entry->row_count; i++)
                JSON_OBJECT (json, NULL)
                    put_row(json, kind, &entry->rows[i]);
    put_types(json, "arguments", entry);
}

void render_method_data_json(struct writer *out, const void *part) {
    const struct method_data *data = part;
    JSON_RECORD (json, out) {
        json_address(json, "address", data->address);
        json_address(json, "method", data->method->address);
        json_string(json, "name", data->method->name);
        json_string(json, "signature", data->method->signature);
        put_types(json, "parameters", &data->parameters);
        JSON_ARRAY (json, "entries")
            for (size_t i = 0; i < data->count; i++)
                JSON_OBJECT (json, NULL) {
                    put_entry(json, &data->entries[i]);
                    json_flag(json, "extra", i >= data->bytecode_count);
                }
    }
}

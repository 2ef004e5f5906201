#include "render/retention/waste_json.h"

static void put_row(yajl_gen json, const char *key, const struct waste_row *row) {
    JSON_OBJECT (json, key) {
        json_string(json, "text", row->text);
        json_flag(json, "cut", row->is_cut);
        json_string(json, "class", row->class_name);
        json_string(json, "state", row->state);
        json_string(json, "owner", row->owner);
        json_unsigned(json, "count", row->count);
        json_unsigned(json, "bytes", row->bytes);
        json_flag(json, "estimated", row->is_estimate);
    }
}

static void put_rows(yajl_gen json, const char *key, const waste_rows *rows) {
    JSON_ARRAY (json, key)
        for (size_t i = 0; i < rows->count; i++)
            put_row(json, NULL, &rows->items[i]);
}

void json_waste(yajl_gen json, const struct waste_report *waste) {
    JSON_OBJECT (json, "waste") {
        put_row(json, "duplicate_strings", &waste->duplicates);
        put_row(json, "empty_collections", &waste->empty);
        put_row(json, "sparse_collections", &waste->sparse);
        put_rows(json, "strings", &waste->values);
        put_rows(json, "string_owners", &waste->string_owners);
        put_rows(json, "collections", &waste->classes);
        put_rows(json, "collection_owners", &waste->collection_owners);
    }
}

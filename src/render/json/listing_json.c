#include "render/json/listing_json.h"

#include "analysis/code/listing.h"
#include "render/json/location_json.h"
#include "render/json/value_json.h"
#include "render/names.h"

static void write_hex_bytes(struct writer *out, const uint8_t *bytes, size_t size) {
    for (char digits[2]; size--; write_bytes(out, digits, sizeof digits))
        spell_hex(digits, *bytes++, sizeof digits);
}

static void put_line(yajl_gen json, const struct listing *listing, const struct code_line *line) {
    static const char *const KINDS[] = {[LINE_INSTRUCTION] = "instruction",
                                        [LINE_UNSPELLED] = "unknown_instruction",
                                        [LINE_LOST] = "undecoded",
                                        [LINE_LEFTOVER] = "overwritten",
                                        [LINE_DATA] = "data",
                                        [LINE_ZEROS] = "data"};
    json_address(json, "address", line->range.begin);
    json_string(json, "kind", KINDS[line->kind]);
    JSON_WRITTEN(json, "hex", write_hex_bytes,
                 listing->bytes + (line->range.begin - listing->range.begin),
                 range_size(line->range));
    json_string(json, "text", line->text);
    if (line->target.location)
        JSON_OBJECT (json, "target")
            json_location_members(json, line->target.location);
    json_flag(json, "indirect", line->target.is_indirect);
}

static void put_slot(yajl_gen json, struct frame_slot slot) {
    json_string(json, "register", slot.register_name);
    if (!slot.register_name)
        json_unsigned(json, "sp_offset", slot.offset);
}

static void put_value(yajl_gen json, const struct code_value *value) {
    json_string(json, "name", value->name);
    if (value->place == VALUE_DEAD || value->place == VALUE_UNKNOWN) {
        json_string(json, "state", value->place == VALUE_DEAD ? "optimized_away" : "unknown");
    } else if (value->place == VALUE_NEVER_MADE) {
        json_unsigned(json, "object", value->bits);
    } else if (value->place == VALUE_IN_FRAME || value->place == VALUE_IN_REGISTER) {
        json_string(json, "type", value->type_name);
        put_slot(json, value->slot);
    } else {
        struct java_value constant = code_constant(value);
        json_string(json, "type", value->type_name);
        if (constant.type == 'L' && constant.bits)
            json_address(json, "address", constant.bits);
        else
            json_value_members(json, &constant);
    }
}

static void put_values(yajl_gen json, const char *key, code_values values) {
    JSON_ARRAY (json, key)
        for (size_t i = 0; i < values.count; i++)
            JSON_OBJECT (json, NULL)
                put_value(json, &values.items[i]);
}

static void put_scope(yajl_gen json, const struct code_scope *scope, bool has_values) {
    json_method_members(json, scope->title->method);
    json_number(json, "bci", scope->bci);
    json_positive(json, "line", scope->line);
    if (!has_values)
        return;
    put_values(json, "locals", scope->locals);
    put_values(json, "operands", scope->operands);
    JSON_ARRAY (json, "monitors")
        for (size_t i = 0; i + 1 < scope->monitors.count; i += 2)
            JSON_OBJECT (json, NULL) {
                JSON_OBJECT (json, "owner")
                    put_value(json, &scope->monitors.items[i]);
                JSON_OBJECT (json, "lock")
                    put_value(json, &scope->monitors.items[i + 1]);
            }
}

static void put_object(yajl_gen json, const struct code_object *object) {
    if (object->class_name)
        JSON_WRITTEN(json, "class", write_class_name, object->class_name);
    json_flag(json, "merge", object->is_merge);
    put_values(json, "members", object->members);
}

static void put_record(yajl_gen json, const struct code_record *record) {
    json_address(json, "address", record->address);
    JSON_ARRAY (json, "frames")
        for (size_t i = 0; i < record->scope_count; i++)
            JSON_OBJECT (json, NULL)
                put_scope(json, &record->scopes[i], !record->lacks_values);
    if (record->objects.count && !record->lacks_values)
        JSON_ARRAY (json, "objects")
            for (size_t i = 0; i < record->objects.count; i++)
                JSON_OBJECT (json, NULL)
                    put_object(json, &record->objects.items[i]);
    json_flag(json, "incomplete", !record->scope_count || record->lacks_values);
}

static void put_oop_map(yajl_gen json, const struct listed_map *map) {
    static const char *const KINDS[OOP_MAP_KINDS] = {"oop", "narrow_oop", "callee_saved",
                                                     "derived"};
    json_address(json, "address", map->address);
    JSON_ARRAY (json, "slots")
        for (size_t i = 0; map->rows && i < map->count; i++)
            JSON_OBJECT (json, NULL) {
                json_string(json, "kind", KINDS[map->rows[i].kind]);
                put_slot(json, map->rows[i].slot);
                if (map->rows[i].kind >= MAPS_SAVED)
                    JSON_OBJECT (json, "of")
                        put_slot(json, map->rows[i].content);
            }
    json_flag(json, "incomplete", !map->rows);
}

static void put_annotations(yajl_gen json, const struct listing *listing) {
    JSON_ARRAY (json, "labels")
        for (size_t i = 0; i < listing->marks.count; i++)
            JSON_OBJECT (json, NULL) {
                json_address(json, "address", listing->marks.items[i].address);
                json_string(json, "name", listing->marks.items[i].name);
            }
    JSON_ARRAY (json, "scopes")
        for (size_t i = 0; i < listing->records.count; i++)
            JSON_OBJECT (json, NULL)
                put_record(json, &listing->records.items[i]);
    JSON_ARRAY (json, "oop_maps")
        for (size_t i = 0; i < listing->maps.count; i++)
            JSON_OBJECT (json, NULL)
                put_oop_map(json, &listing->maps.items[i]);
}

void render_listing_json(struct writer *out, const void *result) {
    static const char *const KINDS[] = {[LISTING_RAW] = "bytes",
                                        [LISTING_NMETHOD] = "nmethod",
                                        [LISTING_BLOB] = "stub",
                                        [LISTING_CODELET] = "interpreter",
                                        [LISTING_NATIVE] = "native"};
    const struct listing *listing = result;
    JSON_RECORD (json, out) {
        json_string(json, "kind", KINDS[listing->kind]);
        if (listing->kind == LISTING_NMETHOD)
            json_nmethod_members(json, listing->blob->nmethod);
        else
            json_string(json, "name", listing->name);
        json_range(json, "range", listing->range);
        if (listing->blob)
            json_blob(json, listing->blob);
        JSON_ARRAY (json, "instructions")
            for (size_t i = 0; i < listing->lines.count; i++)
                JSON_OBJECT (json, NULL)
                    put_line(json, listing, &listing->lines.items[i]);
        put_annotations(json, listing);
    }
}

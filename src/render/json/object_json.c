#include "render/json/object_json.h"

#include "analysis/values/object_contents.h"
#include "hotspot/classes/metadata.h"
#include "render/json/value_json.h"
#include "render/names.h"

static void put_members(yajl_gen json, const char *key, const struct object_contents *object,
                        size_t begin, size_t end) {
    JSON_ARRAY (json, key)
        for (size_t i = begin; i < end; i++)
            JSON_OBJECT (json, NULL) {
                const struct object_field *field = object->members.items[i].field;
                if (field) {
                    json_string(json, "name", field->name);
                    JSON_WRITTEN(json, "type", write_type, field->signature);
                    json_number(json, "offset", field->offset);
                }
                json_value_members(json, &object->members.items[i].value);
                json_display(json, object->members.items[i].preview);
            }
}

static void put_object(yajl_gen json, const struct object_contents *object) {
    bool is_array = object->self.class_name[0] == '[';
    json_string(json, "kind", "object");
    json_value_members(json, &object->self);
    json_display(json, object->preview);
    json_unsigned(json, "bytes", object->size);
    json_address(json, "mark", object->mark);
    if (object->static_count)
        put_members(json, "static_fields", object, 0, object->static_count);
    if (is_array)
        json_number(json, "first_index", object->first_index);
    put_members(json, is_array ? "elements" : "fields", object, object->static_count,
                object->members.count);
    json_string(json, "note", object->doubt);
}

static void put_vm_field(yajl_gen json, const struct member *member) {
    json_string(json, "name", member->field.full_name);
    json_string(json, "type", member->field.type);
    json_address(json, "at", member->address);
    if (member->kind == MEMBER_JAVA)
        json_value_members(json, &member->value);
    else if (member->kind == MEMBER_UNSIGNED)
        JSON_WRITTEN(json, "value", write_format, "%" PRIu64, member->value.bits);
    else if (member->kind == MEMBER_POINTER && member->value.bits)
        json_address(json, "address", member->value.bits);
    else if (member->kind == MEMBER_POINTER)
        json_string(json, "value", "null");
    json_string(json, "text", member->text);
    json_flag(json, "unreadable", member->kind == MEMBER_UNREADABLE);
}

void render_structure_json(struct writer *out, const void *result) {
    const struct vm_structure *structure = result;
    JSON_RECORD (json, out) {
        json_string(json, "kind", structure->address ? "vm_structure" : "vm_statics");
        json_string(json, "name", structure->type.name);
        json_pointer(json, "address", structure->address);
        json_positive(json, "bytes", structure->address ? (int64_t)structure->type.size : 0);
        JSON_ARRAY (json, "fields")
            for (size_t i = 0; i < structure->count; i++)
                JSON_OBJECT (json, NULL)
                    put_vm_field(json, &structure->members[i]);
    }
}

void render_inspected_json(struct writer *out, const void *result) {
    const struct inspected *inspected = result;
    if (inspected->structure.type.name)
        render_structure_json(out, &inspected->structure);
    else
        JSON_RECORD (json, out)
            put_object(json, &inspected->object);
}

void render_vm_symbol_json(struct writer *out, const void *result) {
    const struct vm_symbol *symbol = result;
    JSON_RECORD (json, out) {
        json_address(json, "address", symbol->address);
        json_string(json, "text", symbol->text);
    }
}

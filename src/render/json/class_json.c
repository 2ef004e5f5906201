#include "render/json/class_json.h"

#include "analysis/code/class_metadata.h"
#include "hotspot/classes/loaded_classes.h"
#include "render/bytecode_names.h"
#include "render/json/location_json.h"
#include "render/names.h"

void render_classes_json(struct writer *out, const void *result) {
    const struct loaded_classes *classes = result;
    for (const struct loaded_class *class = classes->items; class < classes->items + classes->count;
         class ++)
        JSON_RECORD (json, out) {
            JSON_WRITTEN(json, "name", write_class_name, class->name);
            json_address(json, "address", class->address);
            json_pointer(json, "loader_data", class->loader_data);
            json_flag(json, "hidden", class->kind == CLASS_HIDDEN);
            json_flag(json, "array", class->kind == CLASS_ARRAY);
        }
}

static void put_modifiers(yajl_gen json, uint32_t flags, const struct modifier *modifier) {
    JSON_ARRAY (json, "modifiers")
        for (; modifier->word; modifier++)
            json_string(json, NULL, flags & modifier->flag ? modifier->word : NULL);
}

static void put_title_members(yajl_gen json, const struct class_title *title) {
    JSON_WRITTEN(json, "name", write_class_name, title->name->text);
    json_address(json, "address", title->address);
}

static void put_title(yajl_gen json, const char *key, const struct class_title *title) {
    if (title)
        JSON_OBJECT (json, key)
            put_title_members(json, title);
}

/* An index of 0 stands for none. */
static void put_utf8(yajl_gen json, const char *key, const struct constant_pool *pool,
                     size_t index) {
    json_string(json, key, index ? pool_string(pool, index) : NULL);
}

static void put_class(yajl_gen json, const char *key, const struct constant_pool *pool,
                      size_t index) {
    if (index)
        JSON_WRITTEN(json, key, write_class_name, pool_string(pool, index));
}

/* Of a Fieldref, a Methodref or something dynamic. */
static void put_member(yajl_gen json, const struct constant_pool *pool, size_t index) {
    const struct pool_entry *entry = &pool->entries[index];
    struct member_name member = pool_member(pool, index);
    put_class(json, "class", pool, entry->tag < TAG_DYNAMIC ? entry->first : 0);
    json_string(json, "name", member.name);
    json_string(json, "signature", member.signature);
    if (entry->tag < TAG_DYNAMIC)
        return;
    const struct bootstrap_method *bootstrap = &pool->bootstraps[entry->first];
    json_number(json, "bootstrap", bootstrap->handle);
    JSON_ARRAY (json, "arguments")
        for (size_t i = 0; i < bootstrap->arguments.count; i++)
            json_number(json, NULL, bootstrap->arguments.items[i]);
}

static void put_constant(yajl_gen json, const struct constant_pool *pool, size_t index) {
    const struct pool_entry *entry = &pool->entries[index];
    json_unsigned(json, "index", index);
    json_string(json, "kind", POOL_TAG_NAMES[entry->tag]);
    if (entry->tag == TAG_UTF8 || entry->tag == TAG_STRING) {
        json_string(json, "text", entry->symbol ? entry->symbol->text : NULL);
    } else if (entry->tag <= TAG_DOUBLE) {
        JSON_WRITTEN(json, "value", write_pool_number, entry);
    } else if (entry->tag == TAG_CLASS) {
        put_class(json, "class", pool, index);
        json_pointer(json, "address", entry->resolved ? entry->resolved->address : 0);
    } else if (entry->tag == TAG_NAME_AND_TYPE) {
        put_utf8(json, "name", pool, entry->first);
        put_utf8(json, "signature", pool, entry->second);
    } else if (entry->tag == TAG_METHOD_TYPE) {
        put_utf8(json, "signature", pool, entry->first);
    } else if (entry->tag == TAG_METHOD_HANDLE) {
        json_number(json, "reference_kind", entry->first);
        put_member(json, pool, entry->second);
    } else {
        put_member(json, pool, index);
    }
    json_flag(json, "in_error", entry->is_in_error);
    json_flag(json, "patched", entry->is_patched);
}

static void put_pool(yajl_gen json, const struct constant_pool *pool) {
    json_string(json, "kind", "constant_pool");
    json_address(json, "address", pool->address);
    put_title(json, "holder", pool->holder);
    JSON_ARRAY (json, "constants")
        for (size_t i = 1; i < pool->count; i++)
            if (pool->entries[i].tag != TAG_UNUSED)
                JSON_OBJECT (json, NULL)
                    put_constant(json, pool, i);
}

static void put_declaration(yajl_gen json, const struct method_details *method) {
    json_method_members(json, method->method);
    put_modifiers(json, method->method->access_flags, METHOD_MODIFIERS);
    put_utf8(json, "generic_signature", method->pool, method->tables.generic_index);
    json_pointer(json, "nmethod", method->nmethod);
}

static void put_field(yajl_gen json, const struct constant_pool *pool,
                      const struct variable_details *field) {
    json_string(json, "name", field->name);
    if (field->signature)
        JSON_WRITTEN(json, "type", write_type, field->signature);
    put_modifiers(json, field->record.access_flags, FIELD_MODIFIERS);
    put_utf8(json, "generic_signature", pool, field->record.generic_index);
    json_number(json, "offset", field->record.offset);
    json_flag(json, "injected", field->record.is_injected);
}

static void put_class_details(yajl_gen json, const struct class_details *class) {
    json_string(json, "kind", "klass");
    put_title_members(json, class->title);
    put_modifiers(json, class->title->access_flags, CLASS_MODIFIERS);
    json_flag(json, "interface", class->title->access_flags & ACCESS_INTERFACE);
    json_string(json, "generic_signature", class->title->generic);
    put_title(json, "superclass", class->super);
    JSON_ARRAY (json, "interfaces")
        for (size_t i = 0; i < class->interface_count; i++)
            put_title(json, NULL, class->interfaces[i]);
    JSON_ARRAY (json, "fields")
        for (size_t i = 0; i < class->field_count; i++)
            JSON_OBJECT (json, NULL)
                put_field(json, class->pool, &class->fields[i]);
    JSON_ARRAY (json, "methods")
        for (size_t i = 0; i < class->method_count; i++)
            JSON_OBJECT (json, NULL)
                put_declaration(json, &class->methods[i]);
    json_address(json, "constant_pool", class->pool->address);
}

static void put_operands(yajl_gen json, const struct constant_pool *pool,
                         const struct java_instruction *instruction) {
    static const char *const KEYS[FORM_NEW_ARRAY] = {[FORM_NUMBER] = "number",
                                                     [FORM_LOCAL] = "slot",
                                                     [FORM_INCREMENT] = "slot",
                                                     [FORM_BRANCH] = "target",
                                                     [FORM_SWITCH] = "default"};
    if (instruction->form >= FORM_CONSTANT)
        JSON_OBJECT (json, "constant")
            put_constant(json, pool, (size_t)instruction->operand);
    else if (instruction->form == FORM_NEW_ARRAY)
        JSON_WRITTEN(json, "type", write_element_type, instruction->operand);
    else if (instruction->form != FORM_NONE)
        json_number(json, KEYS[instruction->form], instruction->operand);
    if (instruction->form == FORM_INCREMENT || instruction->opcode == OP_MULTIANEWARRAY)
        json_number(json, "number", instruction->extra);
    if (instruction->form == FORM_SWITCH)
        JSON_ARRAY (json, "cases")
            for (size_t i = 0; i < instruction->cases.count; i++)
                JSON_OBJECT (json, NULL) {
                    json_number(json, "key", instruction->cases.items[i].key);
                    json_number(json, "target", instruction->cases.items[i].target);
                }
}

static void put_instruction(yajl_gen json, const struct method_listing *listing, size_t index) {
    const struct java_instruction *instruction = &listing->details.code.instructions.items[index];
    json_number(json, "bci", instruction->bci);
    json_positive(json, "line", listing->lines[index]);
    json_string(json, "opcode", MNEMONICS[instruction->opcode]);
    put_operands(json, listing->details.pool, instruction);
    put_title(json, "holder", listing->holders[index]);
    json_flag(json, "wide", instruction->is_wide);
    json_string(json, "rewritten_as", instruction->rewritten_as);
    json_flag(json, "breakpoint", instruction->has_breakpoint);
}

static void put_method(yajl_gen json, const struct method_listing *listing) {
    const struct method_details *method = &listing->details;
    const struct method_tables *tables = &method->tables;
    json_string(json, "kind", "method");
    put_declaration(json, method);
    put_title(json, "holder", method->pool->holder);
    json_address(json, "constant_pool", method->pool->address);
    JSON_ARRAY (json, "throws")
        for (size_t i = 0; i < tables->thrown_count; i++)
            put_class(json, NULL, method->pool, tables->thrown[i]);
    JSON_ARRAY (json, "bytecodes")
        for (size_t i = 0; i < method->code.instructions.count; i++)
            JSON_OBJECT (json, NULL)
                put_instruction(json, listing, i);
    JSON_ARRAY (json, "handlers")
        for (size_t i = 0; i < tables->handler_count; i++)
            JSON_OBJECT (json, NULL) {
                json_number(json, "start", tables->handlers[i].start_bci);
                json_number(json, "end", tables->handlers[i].end_bci);
                json_number(json, "target", tables->handlers[i].handler_bci);
                put_class(json, "class", method->pool, tables->handlers[i].class_index);
            }
}

void render_metadata_json(struct writer *out, const void *result) {
    const struct class_metadata *metadata = result;
    if (metadata->kind == METADATA_NONE)
        return;
    JSON_RECORD (json, out) {
        if (metadata->kind == METADATA_CLASS)
            put_class_details(json, &metadata->class);
        else if (metadata->kind == METADATA_METHOD)
            put_method(json, &metadata->method);
        else
            put_pool(json, metadata->pool);
    }
}

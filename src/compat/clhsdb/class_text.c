#include "compat/clhsdb/class_text.h"

#include "analysis/code/class_metadata.h"
#include "compat/clhsdb/bytecode_text.h"
#include "hotspot/classes/loaded_classes.h"
#include "render/bytecode_names.h"
#include "render/names.h"

/* jhsdb puts those in brackets that are no keywords. */
static void write_modifiers(struct writer *out, uint32_t flags, const struct modifier *modifier) {
    for (; modifier->word; modifier++)
        if (flags & modifier->flag)
            write_format(out, modifier->is_implied ? "[%s] " : "%s ", modifier->word);
}

static void write_heading(struct writer *out, const char *heading) {
    write_literal(out, "\n");
    write_line(out, "%s", heading);
}

void write_class_title(struct writer *out, const struct class_title *class) {
    write_modifiers(out, class->access_flags, CLASS_MODIFIERS);
    write_literal(out, class->access_flags & ACCESS_INTERFACE ? "interface " : "class ");
    write_dotted(out, class->name->text);
    if (class->generic)
        write_format(out, " [signature %s]", class->generic);
    write_format(out, " @" ADDRESS_FORMAT, class->address);
}

static void write_pool_title(struct writer *out, const struct constant_pool *pool) {
    write_literal(out, "Constant Pool of [");
    write_class_title(out, pool->holder);
    write_line(out, "] @" ADDRESS_FORMAT, pool->address);
}

void write_method_title(struct writer *out, const struct java_method *method, const char *generic) {
    write_modifiers(out, method->access_flags, METHOD_MODIFIERS);
    write_declaration(out, (struct member_name){method->method_name, method->signature});
    if (generic) {
        write_literal(out, " [signature ");
        write_dotted(out, generic);
        write_literal(out, "] ");
    }
    write_format(out, " @" ADDRESS_FORMAT, method->address);
}

static void write_title_of(struct writer *out, const struct method_details *details) {
    size_t generic = details->tables.generic_index;
    write_method_title(out, details->method, generic ? pool_string(details->pool, generic) : NULL);
}

static void write_field(struct writer *out, const struct constant_pool *pool,
                        const struct variable_details *details) {
    const struct field_record *field = &details->record;
    write_modifiers(out, field->access_flags, FIELD_MODIFIERS);
    write_literal(out, " ");
    if (details->name && details->signature) {
        write_type(out, details->signature);
        write_format(out, " %s;", details->name);
    } else {
        write_literal(out, "(a field that the VM has added);");
    }
    if (field->generic_index)
        write_format(out, " [signature %s] ", pool_string(pool, field->generic_index));
    write_line(out, " (offset = %u)", field->offset);
}

static void write_class(struct writer *out, const struct class_details *class) {
    write_literal(out, "\n");
    write_class_title(out, class->title);
    write_literal(out, "\n\n\n");
    if (class->super) {
        write_heading(out, "Super Class");
        write_class_title(out, class->super);
    }
    if (class->interface_count)
        write_heading(out, "Interfaces");
    for (size_t i = 0; i < class->interface_count; i++) {
        write_class_title(out, class->interfaces[i]);
        write_literal(out, "\n");
    }
    if (class->field_count) {
        write_literal(out, "\nFields\n\n");
        for (size_t i = 0; i < class->field_count; i++)
            write_field(out, class->pool, &class->fields[i]);
        write_literal(out, "\n");
    }
    if (class->method_count)
        write_heading(out, "Methods");
    for (size_t i = 0; i < class->method_count; i++) {
        write_title_of(out, &class->methods[i]);
        write_literal(out, ";\n");
    }
    write_heading(out, "Constant Pool");
    write_pool_title(out, class->pool);
}

static void write_class_entry(struct writer *out, const struct pool_entry *entry) {
    if (entry->resolved && !entry->resolved->is_array)
        write_class_title(out, entry->resolved);
    else
        write_dotted(out, entry->symbol->text);
}

static void write_bootstrap_method(struct writer *out, const struct bootstrap_method *method) {
    write_format(out, "[#%u", method->handle);
    for (size_t i = 0; i < method->arguments.count; i++)
        write_format(out, " #%u", method->arguments.items[i]);
    write_literal(out, "]");
}

static void write_entry_value(struct writer *out, const struct constant_pool *pool,
                              const struct pool_entry *entry) {
    if (entry->tag >= TAG_INTEGER && entry->tag <= TAG_DOUBLE)
        write_pool_number(out, entry);
    else if (entry->tag == TAG_CLASS && entry->resolved)
        write_class_entry(out, entry);
    else if (entry->tag == TAG_CLASS)
        write_escaped(out, entry->symbol->text);
    else if (entry->tag <= TAG_STRING)
        write_pool_string(out, entry);
    else if (entry->tag == TAG_METHOD_TYPE)
        write_format(out, "%u", entry->first);
    else
        write_format(out, "#%u #%u", entry->first, entry->second);
    if (entry->tag >= TAG_DYNAMIC)
        write_bootstrap_method(out, &pool->bootstraps[entry->first]);
}

static void write_constant_pool(struct writer *out, const struct constant_pool *pool) {
    write_literal(out, "\n");
    write_pool_title(out, pool);
    write_heading(out, "Holder Class");
    write_class_title(out, pool->holder);
    write_literal(out, "\nConstants\nIndex Constant Type Constant Value \n");
    for (size_t i = 1; i < pool->count; i++) {
        const struct pool_entry *entry = &pool->entries[i];
        if (entry->tag == TAG_UNUSED)
            continue;
        write_format(out, "%zu JVM_CONSTANT_%s%s%s ", i,
                     entry->tag == TAG_CLASS && !entry->resolved ? "Unresolved" : "",
                     POOL_TAG_NAMES[entry->tag], entry->is_in_error ? "InError" : "");
        write_entry_value(out, pool, entry);
        write_literal(out, " \n");
    }
    write_literal(out, "\n\n");
}

static void write_bytecodes(struct writer *out, const struct method_listing *listing) {
    const struct method_details *method = &listing->details;
    write_heading(out, "Bytecode");
    write_line(out, "%sbci   bytecode ", method->lines.items ? "line " : "");
    for (size_t i = 0; i < method->code.instructions.count; i++) {
        const struct java_instruction *instruction = &method->code.instructions.items[i];
        if (method->lines.items)
            write_format(out, "%d   ", listing->lines[i]);
        write_format(out, "%u   ", instruction->bci);
        write_java_instruction(out, method->pool, instruction);
        if (listing->holders[i]) {
            write_literal(out, " of ");
            write_class_title(out, listing->holders[i]);
        }
        write_literal(out, " \n");
    }
    write_literal(out, "\n");
}

static void write_handlers(struct writer *out, const struct method_details *method) {
    write_literal(out, "\nException Table\nstart bci end bci handler bci catch type \n");
    for (size_t i = 0; i < method->tables.handler_count; i++) {
        const struct handler_row *row = &method->tables.handlers[i];
        write_format(out, "%u %u %u ", row->start_bci, row->end_bci, row->handler_bci);
        if (row->class_index)
            write_class_entry(out, &method->pool->entries[row->class_index]);
        write_literal(out, row->class_index ? " \n" : "Any \n");
    }
    write_literal(out, "\n");
}

static void write_method(struct writer *out, const struct method_listing *listing) {
    const struct method_details *method = &listing->details;
    write_literal(out, "\n");
    write_title_of(out, method);
    write_literal(out, "\n\nHolder Class\n");
    write_class_title(out, method->pool->holder);
    if (method->nmethod) {
        write_literal(out, "\nCompiled Code\nDisassembly for compiled method [");
        write_title_of(out, method);
        write_format(out, " ] @" ADDRESS_FORMAT, method->nmethod);
    }
    if (method->tables.thrown_count)
        write_heading(out, "Checked Exception(s)");
    for (size_t i = 0; i < method->tables.thrown_count; i++) {
        write_class_entry(out, &method->pool->entries[method->tables.thrown[i]]);
        write_literal(out, "\n");
    }
    if (!method->code.bytes.count) {
        write_literal(out, "\n");
        return;
    }
    write_bytecodes(out, listing);
    if (method->tables.handler_count)
        write_handlers(out, method);
    write_heading(out, "Constant Pool");
    write_pool_title(out, method->pool);
}

void render_metadata_text(struct writer *out, const void *result) {
    const struct class_metadata *metadata = result;
    if (metadata->kind == METADATA_CLASS)
        write_class(out, &metadata->class);
    else if (metadata->kind == METADATA_METHOD)
        write_method(out, &metadata->method);
    else if (metadata->kind == METADATA_POOL)
        write_constant_pool(out, metadata->pool);
}

void render_listed_method_text(struct writer *out, const void *part) {
    render_metadata_text(out, part);
    write_literal(out, "\n");
}

void render_classes_text(struct writer *out, const void *result) {
    const struct loaded_classes *classes = result;
    for (size_t i = 0; i < classes->count; i++)
        write_line(out, "%s @" ADDRESS_FORMAT, classes->items[i].name, classes->items[i].address);
}

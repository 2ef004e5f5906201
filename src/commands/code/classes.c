/* The commands that list classes, and show their members, constants and bytecode. */
#include "analysis/code/class_metadata.h"
#include "commands/code/disassemble.h"
#include "commands/heap/class_filter.h"
#include "compat/clhsdb/class_text.h"
#include "hotspot/classes/loaded_classes.h"
#include "hotspot/classes/methods.h"
#include "hotspot/classes/type_names.h"
#include "hotspot/code/code_cache.h"
#include "hotspot/objects/objects.h"
#include "render/json/class_json.h"

static bool list_classes(struct invocation *call, void *result) {
    call->is_partial = !loaded_classes_list(call->inspection->view, result, call->error);
    return true;
}

static bool filter_classes(struct invocation *call, void *result) {
    const struct class_filter *filter = call->options;
    struct loaded_classes *classes = result;
    struct loaded_class *kept = NULL;
    size_t count = 0;
    list_classes(call, classes);
    if (!filter->pattern && !filter->top)
        return true;
    shell_end_inspection(call->shell, call->inspection); /* comparing the names needs no hold */
    if (!(kept = arena_array(call->arena, classes->count + 1, sizeof *kept)))
        return error_no_memory(call->error);
    for (size_t i = 0; i < classes->count; i++)
        if (class_name_fits(classes->items[i].name, filter->pattern))
            kept[count++] = classes->items[i];
    *classes = (struct loaded_classes){kept, MIN(count, filter->top ?: count)};
    note_rows_beyond(count, filter->top);
    if (!count)
        console_note("No class matches that pattern.");
    return true;
}

static bool find_classes(struct invocation *call, void *result) {
    const char *name = call->operands.items[0];
    struct loaded_classes all, *named = result;
    list_classes(call, &all);
    shell_end_inspection(call->shell, call->inspection); /* comparing the names needs no hold */
    struct loaded_class *found = arena_array(call->arena, all.count + 1, sizeof *found);
    if (!found)
        return error_no_memory(call->error);
    named->items = found;
    for (const struct loaded_class *next = NULL; (next = loaded_class_named(&all, name, next));)
        found[named->count++] = *next;
    return named->count || call->is_partial || class_not_found(name, call->error);
}

static bool read_printable(struct invocation *call, void *result) {
    struct class_metadata *metadata = result;
    struct view *view = call->inspection->view;
    uint64_t address = *(const uint64_t *)call->options;
    bool is_generated = code_cache_contains(view, address);
    if (!is_generated && !class_metadata_read(view, address, metadata, call->error))
        return false;
    if (metadata->kind != METADATA_NONE)
        return true;
    const struct mapping *mapping = target_mapping_at(view->memory.target, address);
    if (is_generated || (mapping && mapping->executable))
        return disassemble_blob(call, address);
    return error_set(call->error, ERROR_NOT_FOUND,
                     ADDRESS_FORMAT " is not a Klass, a Method, a ConstantPool or code: try %s",
                     address, is_in_heap(view, address) ? "inspect" : "findpc");
}

static bool read_method(struct invocation *call, void *result) {
    uint64_t address = *(const uint64_t *)call->options;
    if (!method_at(call->inspection->view, address))
        return error_set(call->error, ERROR_NOT_FOUND, ADDRESS_FORMAT " is not a Method", address);
    return class_metadata_read(call->inspection->view, address, result, call->error);
}

const struct command CLASS_COMMAND = {
    .name = "class",
    .offered = AT_PROMPT,
    .operands = "NAME",
    .summary = "the address of each loaded class of that name",
    .examples = "class java.lang.String\n",
    .operand_kind = OPERAND_CLASS,
    .need = NEEDS_CLASSES,
    .min_operands = 1,
    .max_operands = 1,
    .run = find_classes,
    .result_size = sizeof(struct loaded_classes),
    .render = {[FORMAT_TEXT] = render_classes_text, [FORMAT_JSON] = render_classes_json},
};

const struct command CLASSES_COMMAND = {
    .name = "classes",
    .offered = AT_PROMPT,
    .operands = "[PATTERN] [--top N]",
    .summary = "every loaded class, and its address",
    .details = PATTERN_HELP,
    .examples = "classes\nclasses java.util.*Map --top 10\n",
    .options = CLASS_FILTER_OPTIONS,
    .options_size = sizeof(struct class_filter),
    .max_operands = 1,
    .operand_kind = OPERAND_CLASS,
    .parse = parse_class_filter,
    .need = NEEDS_CLASSES,
    .run = filter_classes,
    .result_size = sizeof(struct loaded_classes),
    .render = {[FORMAT_TEXT] = render_classes_text, [FORMAT_JSON] = render_classes_json},
};

const struct command PRINT_COMMAND = {
    .name = "print",
    .offered = AT_PROMPT,
    .operands = "ADDRESS",
    .summary = "the Klass, Method, ConstantPool or machine code at an address",
    .examples = "print 0x00007f3a1f040628\n",
    .operand_kind = OPERAND_ADDRESS,
    .need = NEEDS_STILLNESS,
    .options_size = sizeof(uint64_t),
    .parse = parse_address_operand,
    .min_operands = 1,
    .max_operands = 1,
    .run = read_printable,
    .result_size = sizeof(struct class_metadata),
    .render = {[FORMAT_TEXT] = render_metadata_text, [FORMAT_JSON] = render_metadata_json},
};

const struct command JDIS_COMMAND = {
    .name = "jdis",
    .offered = AT_PROMPT,
    .operands = "ADDRESS",
    .summary = "the bytecode of a Method",
    .details = "`print` of a class, and `jstack -v`, give the addresses of methods.\n",
    .examples = "jdis 0x00007f3aaa402798\n",
    .operand_kind = OPERAND_ADDRESS,
    .need = NEEDS_STILLNESS,
    .options_size = sizeof(uint64_t),
    .parse = parse_address_operand,
    .min_operands = 1,
    .max_operands = 1,
    .run = read_method,
    .result_size = sizeof(struct class_metadata),
    .render = {[FORMAT_TEXT] = render_metadata_text, [FORMAT_JSON] = render_metadata_json},
};

/* The commands that show and define the VM's own types, fields and constants. */
#include "commands/vm/types.h"

#include "analysis/values/catalog_entries.h"
#include "base/suggestion.h"
#include "compat/clhsdb/vm_type_text.h"
#include "render/json/vm_json.h"

#define DEFINITION_OPERANDS 6

struct vmstructs *open_catalog(const struct invocation *call) {
    return catalog_of(debuggee_layout(call->shell->debuggee), call->error);
}

bool find_type(const struct invocation *call, const char *name, struct vm_type_entry *type) {
    struct vmstructs *catalog = open_catalog(call);
    if (!catalog || catalog_find_type(catalog, name, type, call->error))
        return catalog != NULL;
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; call->error->code == ERROR_NOT_FOUND && i < catalog->types.count; i++)
        suggestion_offer(&suggestion, catalog->types.items[i].name);
    if (suggestion.nearest)
        error_set(call->error, ERROR_NOT_FOUND, "no type is named '%s'; did you mean %s?", name,
                  suggestion.nearest);
    return false;
}

static bool parse_truth(const char *text, bool *value) {
    *value = strcasecmp(text, "true") == 0;
    return *value || strcasecmp(text, "false") == 0 ||
           console_error("'%.80s' is neither true nor false", text);
}

static bool parse_integer(const char *text, const char *what, int64_t lowest, int64_t highest,
                          int64_t *value) {
    uint64_t magnitude = 0;
    bool is_negative = *text == '-';
    bool is_number = read_number(text + is_negative, 10, &magnitude) &&
                     magnitude <= (uint64_t)INT64_MAX + is_negative;
    *value = (int64_t)(is_negative ? -magnitude : magnitude);
    return (is_number && *value >= lowest && *value <= highest) ||
           console_error("the %s must be a decimal number from %" PRId64 " to %" PRId64
                         ", not '%.80s'",
                         what, lowest, highest, text);
}

static bool check_name_or_definition(struct invocation *call) {
    return call->operands.count <= 1 || call->operands.count == DEFINITION_OPERANDS ||
           usage_error(call);
}

static bool define_type(struct vmstructs *catalog, char *const *words, struct error *error) {
    struct vm_type_entry type = {words[0], .superclass = is_word(words[1], "null") ? "" : words[1]};
    int64_t size;
    if (!parse_truth(words[2], &type.is_oop) || !parse_truth(words[3], &type.is_integer) ||
        !parse_truth(words[4], &type.is_unsigned) ||
        !parse_integer(words[5], "size", -1, INT32_MAX, &size))
        return false;
    type.size = (uint64_t)size;
    return catalog_define_type(catalog, type, error);
}

static bool run_type(struct invocation *call, void *result) {
    struct catalog_entries *entries = result;
    struct vmstructs *catalog = open_catalog(call);
    if (!catalog)
        return false;
    if (call->operands.count == DEFINITION_OPERANDS)
        return define_type(catalog, call->operands.items, call->error);
    if (!call->operands.count)
        return choose_all_types(catalog, entries) || out_of_memory();
    struct vm_type_entry *type = ARRAY_PUSH(&entries->types);
    return type ? find_type(call, call->operands.items[0], type) : out_of_memory();
}

/* A static field without an address is looked for among the symbols. */
static bool locate_static(const struct invocation *call, const struct vmstructs *catalog,
                          struct vm_field_entry *field) {
    const char *name = arena_printf(call->arena, "%s::%s", field->owner, field->name);
    const struct vm_field_entry *known = vmstructs_field(catalog, name);
    struct symbol_address symbol = {.address = known ? known->place : 0};
    if (!known && !debuggee_find_symbol(call->shell->debuggee, name, &symbol, call->error))
        return false;
    field->place = symbol.address;
    return true;
}

static bool define_field(const struct invocation *call, struct vmstructs *catalog) {
    char *const *words = call->operands.items;
    struct vm_field_entry field = {.owner = words[0], .name = words[1], .type = words[2]};
    int64_t offset;
    if (!parse_truth(words[3], &field.is_static) ||
        !parse_integer(words[4], "offset", INT32_MIN, INT32_MAX, &offset) ||
        !parse_address(words[5], &field.place))
        return false;
    if (!field.is_static)
        field.place = (uint64_t)offset;
    else if (!field.place && !locate_static(call, catalog, &field))
        return false;
    return catalog_define_field(catalog, field, call->error);
}

static bool run_field(struct invocation *call, void *result) {
    struct vmstructs *catalog = open_catalog(call);
    struct vm_type_entry type = {0};
    if (!catalog || (call->operands.count == 1 && !find_type(call, call->operands.items[0], &type)))
        return false;
    if (call->operands.count == DEFINITION_OPERANDS)
        return define_field(call, catalog);
    return choose_fields(catalog, type.name, ALL_FIELDS, result) || out_of_memory();
}

static bool run_constant(struct invocation *call, struct catalog_entries *entries, bool is_long) {
    struct vm_constant_entry constant = {call->operands.items[0], .is_long = is_long};
    struct vmstructs *catalog = open_catalog(call);
    if (!catalog)
        return false;
    if (call->operands.count == 2)
        return parse_integer(call->operands.items[1], "value", is_long ? INT64_MIN : INT32_MIN,
                             is_long ? INT64_MAX : INT32_MAX, &constant.value) &&
               catalog_define_constant(catalog, constant, call->error);
    if (!choose_constants(catalog, constant.name, is_long, entries))
        return out_of_memory();
    return entries->constants.count || !constant.name ||
           error_set(call->error, ERROR_NOT_FOUND, "no %s is named '%.200s'", call->command->name,
                     constant.name);
}

static bool run_int_constant(struct invocation *call, void *result) {
    return run_constant(call, result, false);
}

static bool run_long_constant(struct invocation *call, void *result) {
    return run_constant(call, result, true);
}

/* Static fields are left out, since their addresses hold for one process only. */
static bool dump_vmstructs(struct invocation *call, void *result) {
    const struct vmstructs *catalog = open_catalog(call);
    return catalog && ((choose_all_types(catalog, result) &&
                        choose_fields(catalog, NULL, INSTANCE_FIELDS, result)) ||
                       out_of_memory());
}

#define DEFINITION_HELP                                                                            \
    "A definition lasts until you detach, and changes only what these commands print.\n"

const struct command TYPE_COMMAND = {
    .name = "type",
    .offered = AT_PROMPT,
    .operands = "[TYPE [SUPER IS_OOP IS_INTEGER IS_UNSIGNED SIZE]]",
    .summary = "show the VM's C++ types, or define one",
    .details = DEFINITION_HELP,
    .examples = "type JavaThread\n"
                "type Pair null false false false 16\n",
    .need = NEEDS_JVM,
    .max_operands = DEFINITION_OPERANDS,
    .parse = check_name_or_definition,
    .run = run_type,
    .result_size = sizeof(struct catalog_entries),
    .render = {[FORMAT_TEXT] = render_entries_text, [FORMAT_JSON] = render_entries_json},
    .clear = catalog_entries_clear,
};

const struct command FIELD_COMMAND = {
    .name = "field",
    .offered = AT_PROMPT,
    .operands = "[TYPE [NAME FIELD_TYPE IS_STATIC OFFSET ADDRESS]]",
    .summary = "show the fields of the VM's types, or define one",
    .details =
        DEFINITION_HELP "A static field with the address 0x0 is looked for among the symbols.\n",
    .examples = "field Method\n"
                "field Pair second Method* false 8 0x0\n",
    .need = NEEDS_JVM,
    .max_operands = DEFINITION_OPERANDS,
    .parse = check_name_or_definition,
    .run = run_field,
    .result_size = sizeof(struct catalog_entries),
    .render = {[FORMAT_TEXT] = render_entries_text, [FORMAT_JSON] = render_entries_json},
    .clear = catalog_entries_clear,
};

const struct command INT_CONSTANT_COMMAND = {
    .name = "intConstant",
    .offered = AT_PROMPT,
    .operands = "[NAME [VALUE]]",
    .summary = "show the VM's 32-bit constants, or define one",
    .details = DEFINITION_HELP,
    .examples = "intConstant _thread_blocked\n",
    .need = NEEDS_JVM,
    .max_operands = 2,
    .run = run_int_constant,
    .result_size = sizeof(struct catalog_entries),
    .render = {[FORMAT_TEXT] = render_entries_text, [FORMAT_JSON] = render_entries_json},
    .clear = catalog_entries_clear,
};

const struct command LONG_CONSTANT_COMMAND = {
    .name = "longConstant",
    .offered = AT_PROMPT,
    .operands = "[NAME [VALUE]]",
    .summary = "show the VM's 64-bit constants, or define one",
    .details = DEFINITION_HELP,
    .examples = "longConstant markWord::hash_mask\n",
    .need = NEEDS_JVM,
    .max_operands = 2,
    .run = run_long_constant,
    .result_size = sizeof(struct catalog_entries),
    .render = {[FORMAT_TEXT] = render_entries_text, [FORMAT_JSON] = render_entries_json},
    .clear = catalog_entries_clear,
};

const struct command VMSTRUCTSDUMP_COMMAND = {
    .name = "vmstructsdump",
    .offered = AT_PROMPT,
    .summary = "all types and non-static fields, in a form that source reads back",
    .examples = "vmstructsdump > types.txt\n",
    .need = NEEDS_JVM,
    .run = dump_vmstructs,
    .result_size = sizeof(struct catalog_entries),
    .render = {[FORMAT_TEXT] = render_entries_text, [FORMAT_JSON] = render_entries_json},
    .clear = catalog_entries_clear,
};

/* The commands that show and define the VM's own types, fields and constants. */
#include "commands/vm/type_commands.h"

#include "commands/framework/arguments.h"
#include "commands/framework/suggestion.h"
#include "compat/clhsdb/vm_type_text.h"

#define DEFINITION_WORDS 7

struct vmstructs *open_catalog(const struct invocation *call) {
    struct error error;
    struct vmstructs *catalog = catalog_of(debuggee_layout(call->shell->debuggee), &error);
    if (!catalog)
        console_report(&error);
    return catalog;
}

bool find_type(struct vmstructs *catalog, const char *name, struct vm_type_entry *type) {
    struct error error;
    if (!catalog || catalog_find_type(catalog, name, type, &error))
        return catalog != NULL;
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; error.code == ERROR_NOT_FOUND && i < catalog->types.count; i++)
        suggestion_offer(&suggestion, catalog->types.items[i].name);
    return suggestion.nearest
               ? console_error("no type is named '%s'; did you mean %s?", name, suggestion.nearest)
               : console_report(&error);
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

/* Each follows its superclass, so that the list can be read back. */
static bool list_types(const struct vmstructs *catalog) {
    AUTO_FREE bool *is_listed = calloc(catalog->types.count + 1, sizeof *is_listed);
    if (!is_listed)
        return console_error("out of memory");
    for (size_t i = 0; i < catalog->types.count; i++) {
        const struct vm_type_entry *chain[MAX_TYPE_DEPTH];
        for (size_t depth = catalog_ancestry(catalog, catalog->types.items[i].name, chain);
             depth--;) {
            if (!is_listed[chain[depth] - catalog->types.items])
                write_type_entry(console_out(), chain[depth]);
            is_listed[chain[depth] - catalog->types.items] = true;
        }
    }
    return true;
}

static bool define_type(struct vmstructs *catalog, char *const *words) {
    struct vm_type_entry type = {words[1], .superclass = is_word(words[2], "null") ? "" : words[2]};
    int64_t size;
    if (!parse_truth(words[3], &type.is_oop) || !parse_truth(words[4], &type.is_integer) ||
        !parse_truth(words[5], &type.is_unsigned) ||
        !parse_integer(words[6], "size", -1, INT32_MAX, &size))
        return false;
    type.size = (uint64_t)size;
    struct error error;
    return catalog_define_type(catalog, type, &error) || console_report(&error);
}

static enum status command_type(const struct invocation *call) {
    struct words words = call->words;
    if (words.count > 2 && words.count != DEFINITION_WORDS)
        return command_usage(call);
    struct vmstructs *catalog = open_catalog(call);
    if (words.count != 2)
        return status_of(catalog && (words.count == 1 ? list_types(catalog)
                                                      : define_type(catalog, words.items)));
    struct vm_type_entry type;
    if (!find_type(catalog, words.items[1], &type))
        return STATUS_FAILED;
    write_type_entry(console_out(), &type);
    return STATUS_OK;
}

/* A static field without an address is looked for among the symbols. */
static bool locate_static(const struct invocation *call, const struct vmstructs *catalog,
                          struct vm_field_entry *field) {
    AUTO_WRITER struct writer name = {0};
    write_format(&name, "%s::%s", field->owner, field->name);
    const struct vm_field_entry *known = vmstructs_field(catalog, writer_string(&name));
    struct symbol_address symbol = {.address = known ? known->place : 0};
    struct error error;
    if (!known &&
        !debuggee_find_symbol(call->shell->debuggee, writer_string(&name), &symbol, &error))
        return console_report(&error);
    field->place = symbol.address;
    return true;
}

static bool define_field(const struct invocation *call, struct vmstructs *catalog) {
    char *const *words = call->words.items;
    struct vm_field_entry field = {.owner = words[1], .name = words[2], .type = words[3]};
    int64_t offset;
    if (!parse_truth(words[4], &field.is_static) ||
        !parse_integer(words[5], "offset", INT32_MIN, INT32_MAX, &offset) ||
        !parse_address(words[6], &field.place))
        return false;
    if (!field.is_static)
        field.place = (uint64_t)offset;
    else if (!field.place && !locate_static(call, catalog, &field))
        return false;
    struct error error;
    return catalog_define_field(catalog, field, &error) || console_report(&error);
}

static enum status command_field(const struct invocation *call) {
    struct words words = call->words;
    if (words.count > 2 && words.count != DEFINITION_WORDS)
        return command_usage(call);
    struct vmstructs *catalog = open_catalog(call);
    struct vm_type_entry type = {0};
    if (!catalog || (words.count == 2 && !find_type(catalog, words.items[1], &type)))
        return STATUS_FAILED;
    if (words.count == DEFINITION_WORDS)
        return status_of(define_field(call, catalog));
    for (size_t i = 0; i < catalog->fields.count; i++)
        if (!type.name || is_owned_by(&catalog->fields.items[i], type.name))
            write_field_entry(console_out(), &catalog->fields.items[i]);
    return STATUS_OK;
}

static bool define_constant(struct vmstructs *catalog, char *const *words, bool is_long) {
    struct vm_constant_entry constant = {words[1], .is_long = is_long};
    struct error error;
    return parse_integer(words[2], "value", is_long ? INT64_MIN : INT32_MIN,
                         is_long ? INT64_MAX : INT32_MAX, &constant.value) &&
           (catalog_define_constant(catalog, constant, &error) || console_report(&error));
}

static enum status run_constant(const struct invocation *call, bool is_long) {
    struct words words = call->words;
    if (words.count > 3)
        return command_usage(call);
    struct vmstructs *catalog = open_catalog(call);
    if (!catalog || words.count == 3)
        return status_of(catalog && define_constant(catalog, words.items, is_long));
    bool is_found = words.count == 1;
    for (size_t i = 0; i < catalog->constants.count; i++) {
        const struct vm_constant_entry *constant = &catalog->constants.items[i];
        if (constant->is_long == is_long &&
            (words.count == 1 || is_word(constant->name, words.items[1]))) {
            write_constant_entry(console_out(), constant);
            is_found = true;
        }
    }
    return status_of(is_found ||
                     console_error("no %s is named '%.200s'", call->command->name, words.items[1]));
}

static enum status command_int_constant(const struct invocation *call) {
    return run_constant(call, false);
}

static enum status command_long_constant(const struct invocation *call) {
    return run_constant(call, true);
}

/* Static fields are left out, since their addresses hold for one process only. */
static enum status command_vmstructsdump(const struct invocation *call) {
    const struct vmstructs *catalog = open_catalog(call);
    if (!catalog || !list_types(catalog))
        return STATUS_FAILED;
    for (size_t i = 0; i < catalog->fields.count; i++)
        if (!catalog->fields.items[i].is_static)
            write_field_entry(console_out(), &catalog->fields.items[i]);
    return STATUS_OK;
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
    .legacy = command_type,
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
    .legacy = command_field,
};

const struct command INT_CONSTANT_COMMAND = {
    .name = "intConstant",
    .offered = AT_PROMPT,
    .operands = "[NAME [VALUE]]",
    .summary = "show the VM's 32-bit constants, or define one",
    .details = DEFINITION_HELP,
    .examples = "intConstant _thread_blocked\n",
    .need = NEEDS_JVM,
    .legacy = command_int_constant,
};

const struct command LONG_CONSTANT_COMMAND = {
    .name = "longConstant",
    .offered = AT_PROMPT,
    .operands = "[NAME [VALUE]]",
    .summary = "show the VM's 64-bit constants, or define one",
    .details = DEFINITION_HELP,
    .examples = "longConstant markWord::hash_mask\n",
    .need = NEEDS_JVM,
    .legacy = command_long_constant,
};

const struct command VMSTRUCTSDUMP_COMMAND = {
    .name = "vmstructsdump",
    .offered = AT_PROMPT,
    .summary = "all types and non-static fields, in a form that source reads back",
    .examples = "vmstructsdump > types.txt\n",
    .need = NEEDS_JVM,
    .legacy = command_vmstructsdump,
};

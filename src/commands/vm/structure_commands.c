/* The commands that read the VM's own structures. */
#include "commands/vm/structure_commands.h"

#include "analysis/values/vm_types.h"
#include "commands/framework/arguments.h"
#include "commands/vm/type_commands.h"
#include "compat/clhsdb/vm_type_text.h"
#include "hotspot/code/code_cache.h"

/* The static fields if `base` is 0, and those of every type for NULL. */
static void show_members(const struct invocation *call, const char *type, uint64_t base) {
    const struct vmstructs *catalog = &call->inspection->view->layout->memo->catalog;
    for (size_t i = 0; i < catalog->fields.count; i++) {
        const struct vm_field_entry *field = &catalog->fields.items[i];
        if (field->is_static != !base || (type && !is_owned_by(field, type)))
            continue;
        struct member member = read_member(call->inspection, field, base);
        write_member(console_out(), &member);
    }
}

static void show_structure(const struct invocation *call, const char *type, uint64_t address) {
    const struct vm_type_entry *chain[MAX_TYPE_DEPTH];
    for (size_t depth =
             catalog_ancestry(&call->inspection->view->layout->memo->catalog, type, chain);
         depth--;)
        show_members(call, chain[depth]->name, address);
}

static bool is_readable(const struct invocation *call, uint64_t address) {
    uint8_t byte;
    struct error error;
    return debuggee_read(call->shell->debuggee, address, &byte, 1, &error) ||
           console_report(&error);
}

enum status inspect_vm_structure(const struct invocation *call, uint64_t address) {
    struct view *view = call->inspection->view;
    const struct blob *blob = code_cache_contains(view, address) ? blob_at(view, address) : NULL;
    address = blob ? blob->info.whole.begin : address;
    if (!is_readable(call, address))
        return STATUS_FAILED;
    AUTO_THREAD_RECORDS struct thread_records threads = thread_records_of(call->inspection);
    const char *name = vm_type_at(call->inspection, &threads, address);
    if (!name)
        return status_of(console_error("nothing of a known type begins at " ADDRESS_FORMAT
                                       "; try findpc or printas",
                                       address));
    struct vm_type_entry type;
    if (!find_type(open_catalog(call), name, &type))
        return STATUS_FAILED;
    write_line(console_out(), "Type is %s (size of %" PRId64 ")", type.name, (int64_t)type.size);
    show_structure(call, type.name, address);
    return STATUS_OK;
}

static enum status command_printas(const struct invocation *call) {
    if (call->words.count != 3)
        return command_usage(call);
    struct vm_type_entry type;
    uint64_t address;
    if (!find_type(open_catalog(call), call->words.items[1], &type) ||
        !parse_address(call->words.items[2], &address) || !is_readable(call, address))
        return STATUS_FAILED;
    write_line(console_out(), "pointer to %s @ " ADDRESS_FORMAT " (size = %" PRId64 ")", type.name,
               address, (int64_t)type.size);
    show_structure(call, type.name, address);
    return STATUS_OK;
}

static enum status command_printstatics(const struct invocation *call) {
    if (call->words.count > 2)
        return command_usage(call);
    struct vmstructs *catalog = open_catalog(call);
    struct vm_type_entry type = {0};
    if (!catalog || (call->words.count == 2 && !find_type(catalog, call->words.items[1], &type)))
        return STATUS_FAILED;
    if (type.name)
        write_line(console_out(), "Static fields of %s", type.name);
    else
        write_line(console_out(), "All known static fields");
    show_members(call, type.name, 0);
    return STATUS_OK;
}

static enum status command_symbol(const struct invocation *call) {
    uint64_t address;
    if (!parse_sole_address(call, &address) || !is_readable(call, address))
        return STATUS_FAILED;
    const char *text = symbol_at(call->inspection->view, address);
    if (!text)
        return status_of(console_error("there is no Symbol at " ADDRESS_FORMAT, address));
    write_line(console_out(), "#%s", text);
    return STATUS_OK;
}

const struct command PRINTAS_COMMAND = {
    .name = "printas",
    .offered = AT_PROMPT,
    .operands = "TYPE ADDRESS",
    .summary = "the fields at an address, taken as one of the VM's types",
    .examples = "printas JavaThread 0x00007f3a14027a60\n",
    .operand_kind = OPERAND_ADDRESS,
    .need = NEEDS_STILLNESS,
    .legacy = command_printas,
};

const struct command PRINTSTATICS_COMMAND = {
    .name = "printstatics",
    .offered = AT_PROMPT,
    .operands = "[TYPE]",
    .summary = "the values of the VM's static fields",
    .examples = "printstatics Threads\n",
    .need = NEEDS_STILLNESS,
    .legacy = command_printstatics,
};

const struct command SYMBOL_COMMAND = {
    .name = "symbol",
    .offered = AT_PROMPT,
    .operands = "ADDRESS",
    .summary = "the text of a Symbol*",
    .examples = "symbol 0x00007f39b4a010f0\n",
    .operand_kind = OPERAND_ADDRESS,
    .need = NEEDS_READING,
    .legacy = command_symbol,
};

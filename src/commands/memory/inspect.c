/* The commands that show the fields of a Java object, or of one of the VM's own structures. */
#include "analysis/values/object_contents.h"
#include "analysis/values/vm_types.h"
#include "commands/vm/types.h"
#include "compat/clhsdb/object_text.h"
#include "hotspot/classes/metadata.h"
#include "hotspot/code/code_cache.h"
#include "render/json/object_json.h"

struct inspect_options {
    uint64_t address, first_index;
};

static bool check_readable(const struct invocation *call, uint64_t address) {
    uint8_t byte;
    return debuggee_read(call->shell->debuggee, address, &byte, 1, call->error);
}

static bool read_structure(const struct invocation *call, struct vm_structure *structure) {
    const struct vmstructs *catalog = open_catalog(call);
    return catalog && vm_structure_read(call->inspection, catalog, structure, call->error);
}

static bool inspect_structure(const struct invocation *call, uint64_t address,
                              struct vm_structure *structure) {
    struct view *view = call->inspection->view;
    const struct blob *blob = code_cache_contains(view, address) ? blob_at(view, address) : NULL;
    structure->address = blob ? blob->info.whole.begin : address;
    if (!check_readable(call, structure->address))
        return false;
    AUTO_THREAD_RECORDS struct thread_records threads = thread_records_of(call->inspection);
    const char *name = vm_type_at(call->inspection, &threads, structure->address);
    if (!name)
        return error_set(call->error, ERROR_NOT_FOUND,
                         "nothing of a known type begins at " ADDRESS_FORMAT
                         "; try findpc or printas",
                         structure->address);
    return find_type(call, name, &structure->type) && read_structure(call, structure);
}

static bool parse_inspect(struct invocation *call) {
    struct inspect_options *options = call->options;
    if (call->operands.count == 2 &&
        (!read_number(call->operands.items[1], 10, &options->first_index) ||
         options->first_index > INT32_MAX))
        return usage_error(call);
    return parse_address(call->operands.items[0], &options->address);
}

static bool inspect(struct invocation *call, void *result) {
    const struct inspect_options *options = call->options;
    struct inspected *inspected = result;
    inspected->is_for_clhsdb = call->shell->is_clhsdb;
    if (is_in_heap(call->inspection->view, options->address))
        return read_object_contents(call->inspection, options->address,
                                    (uint32_t)options->first_index, &inspected->object,
                                    call->error);
    return call->operands.count == 1
               ? inspect_structure(call, options->address, &inspected->structure)
               : usage_error(call);
}

static bool warn_of_doubt(struct invocation *call, const void *result) {
    (void)call;
    const struct inspected *inspected = result;
    if (inspected->object.doubt)
        console_warning("this may be no live object: %s", inspected->object.doubt);
    return true;
}

static void clear_inspected(void *result) {
    struct inspected *inspected = result;
    free(inspected->object.members.items);
}

static bool read_as_type(struct invocation *call, void *result) {
    struct vm_structure *structure = result;
    structure->address = *(const uint64_t *)call->options;
    return find_type(call, call->operands.items[0], &structure->type) &&
           check_readable(call, structure->address) && read_structure(call, structure);
}

static bool read_statics(struct invocation *call, void *result) {
    struct vm_structure *statics = result;
    return (!call->operands.count || find_type(call, call->operands.items[0], &statics->type)) &&
           read_structure(call, statics);
}

static bool read_symbol(struct invocation *call, void *result) {
    struct vm_symbol *symbol = result;
    symbol->address = *(const uint64_t *)call->options;
    if (!check_readable(call, symbol->address))
        return false;
    symbol->text = symbol_at(call->inspection->view, symbol->address);
    return symbol->text || error_set(call->error, ERROR_NOT_FOUND,
                                     "there is no Symbol at " ADDRESS_FORMAT, symbol->address);
}

const struct command INSPECT_COMMAND = {
    .name = "inspect",
    .offered = AT_PROMPT,
    .operands = "ADDRESS [INDEX]",
    .summary = "the fields of a Java object or of a VM structure",
    .details = "An array is shown from INDEX on, up to a million elements at a time.\n",
    .examples = "inspect 0x00000000ffd75ad0\n",
    .operand_kind = OPERAND_ADDRESS,
    .need = NEEDS_STILLNESS,
    .options_size = sizeof(struct inspect_options),
    .min_operands = 1,
    .max_operands = 2,
    .parse = parse_inspect,
    .run = inspect,
    .result_size = sizeof(struct inspected),
    .render = {[FORMAT_TEXT] = render_inspected_text, [FORMAT_JSON] = render_inspected_json},
    .conclude = warn_of_doubt,
    .clear = clear_inspected,
};

const struct command PRINTAS_COMMAND = {
    .name = "printas",
    .offered = AT_PROMPT,
    .operands = "TYPE ADDRESS",
    .summary = "the fields at an address, taken as one of the VM's types",
    .examples = "printas JavaThread 0x00007f3a14027a60\n",
    .operand_kind = OPERAND_ADDRESS,
    .need = NEEDS_STILLNESS,
    .options_size = sizeof(uint64_t),
    .parse = parse_address_operand,
    .min_operands = 2,
    .max_operands = 2,
    .run = read_as_type,
    .result_size = sizeof(struct vm_structure),
    .render = {[FORMAT_TEXT] = render_structure_text, [FORMAT_JSON] = render_structure_json},
};

const struct command PRINTSTATICS_COMMAND = {
    .name = "printstatics",
    .offered = AT_PROMPT,
    .operands = "[TYPE]",
    .summary = "the values of the VM's static fields",
    .examples = "printstatics Threads\n",
    .need = NEEDS_STILLNESS,
    .max_operands = 1,
    .run = read_statics,
    .result_size = sizeof(struct vm_structure),
    .render = {[FORMAT_TEXT] = render_structure_text, [FORMAT_JSON] = render_structure_json},
};

const struct command SYMBOL_COMMAND = {
    .name = "symbol",
    .offered = AT_PROMPT,
    .operands = "ADDRESS",
    .summary = "the text of a Symbol*",
    .examples = "symbol 0x00007f39b4a010f0\n",
    .operand_kind = OPERAND_ADDRESS,
    .need = NEEDS_READING,
    .options_size = sizeof(uint64_t),
    .parse = parse_address_operand,
    .min_operands = 1,
    .max_operands = 1,
    .run = read_symbol,
    .result_size = sizeof(struct vm_symbol),
    .render = {[FORMAT_TEXT] = render_vm_symbol_text, [FORMAT_JSON] = render_vm_symbol_json},
};

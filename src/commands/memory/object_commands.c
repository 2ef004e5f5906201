/* The commands that show one object. */
#include "commands/framework/arguments.h"
#include "commands/vm/structure_commands.h"
#include "compat/clhsdb/object_text.h"
#include "hotspot/objects/objects.h"

static enum status inspect_object(const struct invocation *call, uint64_t address,
                                  uint32_t first_index) {
    struct object_contents contents = {0};
    struct error error;
    bool was_read = read_object_contents(call->inspection, address, first_index, &contents, &error);
    shell_end_inspection(call->shell, call->inspection);
    if (was_read && contents.doubt)
        console_warning("this may be no live object: %s", contents.doubt);
    if (was_read)
        write_object_contents(console_out(), &contents);
    free(contents.members.items);
    return status_of(was_read || console_report(&error));
}

static enum status command_inspect(const struct invocation *call) {
    struct words words = call->words;
    uint64_t address, first_index = 0;
    if (words.count < 2 || words.count > 3 ||
        (words.count == 3 &&
         (!read_number(words.items[2], 10, &first_index) || first_index > INT32_MAX)))
        return command_usage(call);
    if (!parse_address(words.items[1], &address))
        return STATUS_FAILED;
    if (is_in_heap(call->inspection->view, address))
        return inspect_object(call, address, (uint32_t)first_index);
    return words.count == 2 ? inspect_vm_structure(call, address) : command_usage(call);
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
    .legacy = command_inspect,
};

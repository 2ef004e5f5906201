#include "commands/framework/command.h"
#include "compat/clhsdb/memory_text.h"
#include "render/json/memory_json.h"

static bool find_symbol(struct invocation *call, void *result) {
    struct symbol_address *symbol = result;
    const char *name = joined_operands(call);
    if (debuggee_find_symbol(call->shell->debuggee, name, symbol, call->error))
        return true;
    /* Scripts for jhsdb look for its answer among the results. */
    call->status = STATUS_FAILED;
    *symbol = (struct symbol_address){0};
    return call->error->code == ERROR_NOT_FOUND && call->shell->is_clhsdb &&
           call->format == FORMAT_TEXT;
}

const struct command FINDSYM_COMMAND = {
    .name = "findsym",
    .offered = AT_PROMPT,
    .operands = "NAME",
    .summary = "the address of a native symbol or a VM flag",
    .examples = "findsym JVM_Sleep\n"
                "findsym MaxJNILocalCapacity\n",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .need = NEEDS_JVM,
    .run = find_symbol,
    .result_size = sizeof(struct symbol_address),
    .render = {[FORMAT_TEXT] = render_symbol_text, [FORMAT_JSON] = render_symbol_json},
};

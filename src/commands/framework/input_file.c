#include "commands/framework/input_file.h"

#include "base/input/stream.h"

bool claim_input_file(const struct invocation *call, const char *path, const char *what) {
    const struct targets *targets = &call->targets;
    if (!names_standard_input(path))
        return true;
    bool has_commands = call->where == AT_PROMPT && call->shell->source != SOURCE_ARGUMENTS;
    if (has_commands || (targets->heap_dump && names_standard_input(targets->heap_dump)))
        return console_error("standard input has the %s: give %s as a file",
                             has_commands ? "commands" : "heap dump", what);
    return claim_standard_input(targets->list.count ? targets->list.items : &call->shell->target,
                                what);
}

#include "cli/modes.h"

#include "cli/suggestion.h"
#include "cli/targets.h"

const struct mode *const MODES[] = {
    &STACK_MODE,  &FINDPC_MODE, &SAMPLE_MODE, &PERFMAP_MODE, &ANNOTATE_MODE,
    &ATTACH_MODE, &CLHSDB_MODE, &JSTACK_MODE, &JINFO_MODE,   &JSNAP_MODE,
    &JMAP_MODE,   &LIST_MODE,   NULL,
};

const struct mode *find_mode(const char *name) {
    const struct mode *const *mode = MODES;
    while (*mode && !is_word(name, (*mode)->name))
        mode++;
    return *mode;
}

enum status unknown_mode(const char *name) {
    struct suggestion suggestion = {.typed = name};
    for (const struct mode *const *mode = MODES; *mode; mode++)
        suggestion_offer(&suggestion, (*mode)->name);
    if (is_word(name, "hsdb"))
        console_error("hsdb is not supported: for the same at a prompt, run jhsdb-c clhsdb");
    else if (is_word(name, "debugd"))
        console_error("debugd is not supported: " INSTEAD_OF_A_SERVER);
    else if (suggestion.nearest)
        console_error("unknown command '%s'; did you mean %s? See jhsdb-c --help", name,
                      suggestion.nearest);
    else
        console_error("unknown command '%s'; try jhsdb-c --help", name);
    return STATUS_USAGE;
}

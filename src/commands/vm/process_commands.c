/* The commands that show the JVM's settings. */
#include "commands/vm/process_commands.h"

#include "commands/framework/suggestion.h"
#include "compat/settings_text.h"

static bool no_such_flag(const struct flag_values *flags, const char *name) {
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < flags->count; i++)
        suggestion_offer(&suggestion, flags->items[i].name);
    return suggestion.nearest
               ? console_error("Couldn't find flag: %s; did you mean %s?", name, suggestion.nearest)
               : console_error("Couldn't find flag: %.200s", name);
}

static enum status command_flags(const struct invocation *call) {
    if (call->words.count > 2)
        return command_usage(call);
    const char *operand = call->words.items[1];
    bool only_changed = operand && is_word(operand, "-nd");
    const char *name = only_changed ? NULL : operand;
    struct flag_values flags;
    struct error error;
    if (!flags_read(call->inspection->view, only_changed, &flags, &error))
        return status_of(console_report(&error));
    bool is_found = !name;
    for (size_t i = 0; i < flags.count; i++) {
        if (name && !is_word(flags.items[i].name, name))
            continue;
        write_flag(console_out(), &flags.items[i]);
        is_found = true;
    }
    return status_of(is_found || no_such_flag(&flags, name));
}

enum status print_system_properties(const struct invocation *call) {
    struct properties properties;
    struct error error;
    bool is_whole = properties_read_unstopped(call->inspection, &properties);
    if (!is_whole) {
        shell_end_inspection(call->shell, call->inspection);
        if (!shell_begin_inspection(call->shell, call->inspection, true))
            return STATUS_FAILED;
        is_whole = properties_read(call->inspection, &properties, &error);
        shell_end_inspection(call->shell, call->inspection);
    }
    for (size_t i = 0; i < properties.list.count && !console_closed(); i++)
        write_property(console_out(), &properties.list.items[i]);
    free(properties.list.items);
    return status_of(is_whole || console_report(&error));
}

const struct command FLAGS_COMMAND = {
    .name = "flags",
    .offered = AT_PROMPT,
    .operands = "[FLAG | -nd]",
    .summary = "the VM's flags, each with its value and where that came from",
    .details = "-nd leaves out those that have their default.\n",
    .examples = "flags MaxHeapSize\n"
                "flags -nd\n",
    .keywords = "-nd",
    .need = NEEDS_READING,
    .legacy = command_flags,
};

const struct command SYSPROPS_COMMAND = {
    .name = "sysprops",
    .offered = AT_PROMPT,
    .summary = "the system properties",
    .examples = "sysprops > properties.txt\n",
    .need = NEEDS_READING,
    .legacy = print_system_properties,
};

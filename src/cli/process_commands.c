/* The commands that show the JVM's settings. */
#include "cli/process_commands.h"

#include "cli/suggestion.h"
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
        session_end_inspection(call->session, call->inspection);
        if (!session_begin_inspection(call->session, call->inspection, true))
            return STATUS_FAILED;
        is_whole = properties_read(call->inspection, &properties, &error);
        session_end_inspection(call->session, call->inspection);
    }
    for (size_t i = 0; i < properties.list.count && !console_closed(); i++)
        write_property(console_out(), &properties.list.items[i]);
    free(properties.list.items);
    return status_of(is_whole || console_report(&error));
}

const struct command PROCESS_COMMANDS[] = {
    {"flags", "[FLAG | -nd]", "the VM's flags, each with its value and where that came from",
     "-nd leaves out those that have their default.\nExamples:\n  flags MaxHeapSize\n  flags -nd\n",
     command_flags, NEEDS_READING, OPERAND_OTHER, "-nd"},
    {"sysprops", "", "the system properties", "Example:\n  sysprops > properties.txt\n",
     print_system_properties, NEEDS_READING, OPERAND_OTHER, ""},
    {0},
};

#include "commands/framework/command.h"
#include "commands/framework/jhsdb_mode.h"
#include "commands/vm/process_commands.h"
#include "compat/settings_text.h"

static enum status print_flags(const struct invocation *call) {
    struct flag_values flags;
    struct vm_arguments arguments;
    struct error error;
    if (!flags_read(call->inspection->view, true, &flags, &error))
        return status_of(console_report(&error));
    write_flags_as_options(console_out(), &flags);
    if (!vm_arguments_read(call->inspection->view, &arguments, &error))
        return status_of(console_report(&error));
    write_vm_arguments(console_out(), &arguments);
    return STATUS_OK;
}

static enum status print_both(const struct invocation *call) {
    write_literal(console_out(), "Java System Properties:\n\n");
    enum status status = print_system_properties(call);
    write_literal(console_out(), "\nVM Flags:\n");
    status = worse_status(status, print_flags(call));
    write_literal(console_out(), "\n");
    return status;
}

static enum status mode_jinfo(struct words arguments) {
    struct mode_option options[] = {{.name = "flags"}, {.name = "sysprops"}};
    struct debuggee_options target;
    if (!jhsdb_mode_parse(arguments, options, COUNT_OF(options), &target))
        return STATUS_USAGE;
    bool flags = options[0].given, properties = options[1].given;
    struct mode_step step = {NEEDS_READING, .run = flags == properties ? print_both
                                                   : flags             ? print_flags
                                                                       : print_system_properties};
    return jhsdb_mode_run(&target, &step, 1);
}

const struct command JINFO_MODE = {
    .name = "jinfo",
    .offered = AS_MODE,
    .operands = "TARGET [--flags] [--sysprops]",
    .summary = "print system properties and flags, as jhsdb does",
    .details = "  --flags             only the flags that are not defaults, and the command line\n"
               "  --sysprops          only the system properties\n"
               "\n" JVM_OPTIONS_HELP,
    .mode_examples = "jhsdb-c jinfo --pid 4242 --flags\n",
    .legacy_mode = mode_jinfo,
};

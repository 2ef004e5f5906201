#include "commands/framework/command.h"
#include "commands/framework/targets.h"
#include "commands/threads/stack_report.h"

struct stack_arguments {
    struct stack_options *options;
    struct targets *targets;
    bool all;
};

static bool take_option(void *context, int option, const char *value) {
    struct stack_arguments *arguments = context;
    if (option == OPTION_ALL) {
        arguments->all = true;
        return true;
    }
    if (is_target_option(option))
        return targets_take_option(arguments->targets, option, value);
    return stack_options_take(arguments->options, option, value);
}

static enum status mode_stack(struct words arguments) {
    static const struct option LONG_OPTIONS[] = {
        TARGET_OPTIONS, STACK_OPTIONS, {"all", no_argument, NULL, OPTION_ALL}, {0}};
    static const struct option_syntax SYNTAX = {STACK_SHORT_OPTIONS, LONG_OPTIONS, take_option};
    AUTO_STACK_OPTIONS struct stack_options options = {0};
    AUTO_TARGETS struct targets targets = {0};
    struct stack_arguments parsed = {.options = &options, .targets = &targets};
    if (!parse_options(&arguments, &SYNTAX, &parsed) || !stack_options_check(&options) ||
        !targets_take_all(&targets, arguments))
        return STATUS_USAGE;
    if (!parsed.all && !targets.list.count) {
        console_error(
            "no target: give --core FILE, --all or the PID of a JVM; jhsdb-c list shows them");
        return STATUS_USAGE;
    }
    if (parsed.all && !targets_add_running(&targets))
        return STATUS_FAILED;
    return report_stacks(&options, targets.list.items, targets.list.count);
}

const struct command STACK_MODE = {
    .name = "stack",
    .offered = AS_MODE,
    .operands = "TARGET... [OPTION]...",
    .summary = "print all threads' mixed stacks, their locks and any deadlock",
    .details = "  --all               every JVM that list shows\n" STACK_OPTIONS_HELP,
    .mode_examples = "jhsdb-c stack 4242 --thread main\n"
                     "jhsdb-c stack --all --group\n"
                     "jhsdb-c stack 4242 --count 100 --interval 50ms --format folded\n",
    .legacy_mode = mode_stack,
};

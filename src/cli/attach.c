/* `attach` and `clhsdb`: one shell, fed from arguments, a pipe or a terminal. */
#include "cli/batch.h"
#include "cli/repl.h"
#include "commands/framework/command.h"
#include "commands/framework/jhsdb_mode.h"
#include "commands/framework/targets.h"

struct attach_options {
    struct targets targets;
    struct lines script; /* -c and -f, in the order given */
    bool has_script, unreadable_script;
};

static bool take_option(void *context, int option, const char *value) {
    struct attach_options *options = context;
    if (option != 'c' && option != 'f')
        return targets_take_option(&options->targets, option, value);
    options->has_script = true;
    options->unreadable_script = option == 'c'
                                     ? !lines_add(&options->script, (struct line){.text = value})
                                     : !lines_add_file(&options->script, value);
    return !options->unreadable_script;
}

static bool parse(struct words arguments, struct attach_options *options, bool needs_target) {
    static const struct option LONG_OPTIONS[] = {TARGET_OPTIONS, {0}};
    static const struct option_syntax SYNTAX = {":c:f:", LONG_OPTIONS, take_option};
    if (!parse_options(&arguments, &SYNTAX, options))
        return false;
    if (!needs_target && !arguments.count && !options->targets.list.count)
        return true;
    return targets_take_one(&options->targets, &arguments) &&
           (!arguments.count ||
            console_error("unexpected argument '%s'; a command goes after -c", arguments.items[0]));
}

static enum status run_shell(const struct attach_options *options, bool is_clhsdb) {
    struct shell shell = {
        .is_clhsdb = is_clhsdb,
        .checks_version = true,
        .source = options->has_script    ? SOURCE_ARGUMENTS
                  : isatty(STDIN_FILENO) ? SOURCE_TERMINAL
                                         : SOURCE_PIPE,
    };
    if (shell.source == SOURCE_TERMINAL)
        wait_for_foreground();
    enum status status = STATUS_OK;
    if (options->targets.list.count && !shell_attach(&shell, options->targets.list.items[0]))
        status = STATUS_FAILED;
    else if (shell.source == SOURCE_ARGUMENTS)
        status = run_script(&shell, &options->script);
    else if (shell.source == SOURCE_PIPE)
        status = run_piped_commands(&shell);
    else
        run_repl(&shell);
    shell_end(&shell);
    console_flush();
    bool reports_commands =
        shell.source == SOURCE_ARGUMENTS || (shell.source == SOURCE_PIPE && !is_clhsdb);
    return console_lost_a_file() && reports_commands ? STATUS_FAILED : status;
}

static enum status run(struct words arguments, bool is_clhsdb) {
    struct attach_options options = {0};
    enum status status;
    if (parse(arguments, &options, !is_clhsdb))
        status = run_shell(&options, is_clhsdb);
    else
        status = options.unreadable_script ? STATUS_FAILED : STATUS_USAGE;
    targets_deinit(&options.targets);
    lines_clear(&options.script);
    return status;
}

static enum status mode_attach(struct words arguments) {
    return run(arguments, false);
}

static enum status mode_clhsdb(struct words arguments) {
    return run(arguments, true);
}

#define SCRIPT_OPTIONS_HELP                                                                        \
    "  -c COMMAND          run a command and exit; may be repeated\n"                              \
    "  -f SCRIPT           run the commands in a file and exit; may be repeated\n"

const struct command ATTACH_MODE = {
    .name = "attach",
    .offered = AS_MODE,
    .operands = "TARGET [-c COMMAND]... [-f SCRIPT]",
    .summary = "explore a JVM at a prompt, or run commands",
    .details = SCRIPT_OPTIONS_HELP
    "\n"
    "The JVM runs while the prompt waits, unless you type pause; help lists the\n"
    "commands. Piped commands run as they arrive.\n",
    .mode_examples = "jhsdb-c attach 4242\n"
                     "jhsdb-c attach 4242 -c threads -c 'where main'\n",
    .legacy_mode = mode_attach,
};

const struct command CLHSDB_MODE = {
    .name = "clhsdb",
    .offered = AS_MODE,
    .operands = "[TARGET] [-c COMMAND]... [-f SCRIPT]",
    .summary = "the same, behaving like jhsdb clhsdb",
    .details = SCRIPT_OPTIONS_HELP "\n"
                                   "Like jhsdb, it holds the JVM stopped throughout, and prompts "
                                   "even on a pipe.\n" JVM_OPTIONS_HELP,
    .mode_examples = "printf 'jstack -v\\nquit\\n' | jhsdb-c clhsdb --pid 4242\n",
    .legacy_mode = mode_clhsdb,
};

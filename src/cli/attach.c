/* `attach` and `clhsdb`: one shell, fed from arguments, a pipe or a terminal. */
#include "cli/batch.h"
#include "cli/repl.h"
#include "commands/framework/command.h"

struct attach_options {
    struct words script; /* in the order given: each -c or -f as its letter, and then its value */
};

static bool take_script(struct invocation *call, const struct command_option *option,
                        const char *text) {
    return take_texts(call, option, option->letter == 'c' ? "c" : "f") &&
           take_texts(call, option, text);
}

static bool refuse_operands(struct invocation *call) {
    return !call->operands.count ||
           console_error("unexpected argument '%s'; a command goes after -c",
                         call->operands.items[0]);
}

static bool read_script(struct words given, struct lines *script) {
    for (int i = 0; i < given.count; i += 2) {
        const char *value = given.items[i + 1];
        if (*given.items[i] == 'c' ? !lines_add(script, (struct line){.text = value})
                                   : !lines_add_file(script, value))
            return false;
    }
    return true;
}

static bool run_shell(struct invocation *call, void *result) {
    (void)result;
    const struct attach_options *options = call->options;
    struct shell *shell = call->shell;
    AUTO_LINES struct lines script = {0};
    if (!read_script(options->script, &script))
        return false;
    shell->is_clhsdb = call->command->is_jhsdb_mode;
    shell->checks_version = shell->asserts = true;
    shell->source = options->script.count  ? SOURCE_ARGUMENTS
                    : isatty(STDIN_FILENO) ? SOURCE_TERMINAL
                                           : SOURCE_PIPE;
    if (shell->source == SOURCE_PIPE && call->targets.list.count &&
        !claim_standard_input(&call->targets.list.items[0], "the commands"))
        return false;
    if (shell->source == SOURCE_TERMINAL)
        wait_for_foreground();
    if (call->targets.list.count && !shell_attach(shell, call->targets.list.items[0]))
        return false;
    console_speak_as_clhsdb(shell->is_clhsdb);
    if (shell->source == SOURCE_ARGUMENTS)
        call->status = run_script(shell, &script);
    else if (shell->source == SOURCE_PIPE)
        call->status = run_piped_commands(shell);
    else
        run_repl(shell);
    console_speak_as_clhsdb(false);
    shell_detach(shell);
    console_flush();
    bool reports_commands =
        shell->source == SOURCE_ARGUMENTS || (shell->source == SOURCE_PIPE && !shell->is_clhsdb);
    return !console_lost_a_file() || !reports_commands;
}

#define ADDS_TO_SCRIPT SETS(take_script, struct words, struct attach_options, script)

static const struct command_option OPTIONS[] = {
    {NULL, 'c', "COMMAND", "run a command and exit; may be repeated", ADDS_TO_SCRIPT},
    {NULL, 'f', "SCRIPT", "run the commands in a file and exit; may be repeated", ADDS_TO_SCRIPT,
     .kind = OPERAND_FILE},
    {0},
};

#define RUNS_SHELL                                                                                 \
    .offered = AS_MODE, .operands = "[-c COMMAND]... [-f SCRIPT]", .options = OPTIONS,             \
    .options_size = sizeof(struct attach_options), .max_operands = ANY_NUMBER,                     \
    .parse = refuse_operands, .run = run_shell

const struct command ATTACH_MODE = {
    .name = "attach",
    .target = ONE_TARGET,
    .summary = "explore a JVM at a prompt, or run commands",
    .details =
        "The JVM runs while the prompt waits, unless you type pause; help lists the commands.\n"
        "Piped commands run as they arrive, and those of -c and -f in the order given.\n",
    .mode_examples = "jhsdb-c attach 4242\n"
                     "jhsdb-c attach 4242 -c threads -c 'where main'\n",
    RUNS_SHELL,
};

const struct command CLHSDB_MODE = {
    .name = "clhsdb",
    .target = OPTIONAL_TARGET,
    .is_jhsdb_mode = true,
    .summary = "the same as attach, behaving like jhsdb clhsdb",
    .details =
        "Like jhsdb, it holds the JVM stopped throughout. When commands are piped it still prints\n"
        "its prompt, and exits with 0 even if one failed. Errors go to standard output.\n",
    .mode_examples = "printf 'jstack -v\\nquit\\n' | jhsdb-c clhsdb --pid 4242\n",
    RUNS_SHELL,
};

#include "cli/prompt.h"

#include "cli/command_list.h"
#include "commands/framework/usage.h"
#include "commands/io/output_file.h"

/* No collection may come between the check of an address and its use. */
static enum status run_held_for_operands(struct invocation *call) {
    struct shell *shell = call->shell;
    bool takes_hold = !hold_is_active(&shell->hold) && call->command->need < NEEDS_STILLNESS &&
                      !call->command->walks_heap && address_guard_knows_operand(&shell->addresses);
    enum status status = takes_hold && !shell_hold(shell) ? STATUS_FAILED : execute(call);
    if (takes_hold)
        shell_release(shell);
    return status;
}

static enum status run_guarding_addresses(struct invocation *call) {
    struct shell *shell = call->shell;
    if (call->command->need == NEEDS_NOTHING || shell_is_core(shell))
        return execute(call);
    enum operand_kind kind = call->command->operand_kind;
    struct words addresses =
        kind == OPERAND_ADDRESS || kind == OPERAND_EXPRESSION ? call->operands : (struct words){0};
    bool are_good = address_guard_begin(&shell->addresses, shell->debuggee, addresses,
                                        shell->policy == HOLD_ALWAYS);
    enum status status = are_good ? run_held_for_operands(call) : STATUS_FAILED;
    address_guard_end(&shell->addresses);
    return status;
}

static enum status run_redirected(struct invocation *call, struct redirection redirection) {
    if (!redirection.path && !is_standard_output(call->output))
        redirection.path = call->output;
    if (redirection.path &&
        !console_begin_redirection(expand_home(call->arena, redirection.path), redirection.appends))
        return STATUS_FAILED;
    enum status status = run_guarding_addresses(call);
    call->shell->hold_was_seen |=
        hold_is_active(&call->shell->hold) && call->command->need != NEEDS_NOTHING;
    if (redirection.path)
        console_end_redirection();
    return status;
}

static enum status dispatch(struct invocation *call, struct words words,
                            struct redirection redirection) {
    const struct command *command = call->command = find_command(AT_PROMPT, words.items[0]);
    if (!command)
        return status_of(unknown_command(AT_PROMPT, words.items[0]));
    if (asks_for_help(command, words)) {
        write_prompt_help(console_out(), command, call->shell->is_clhsdb);
        return STATUS_OK;
    }
    if (command->need != NEEDS_NOTHING && !call->shell->debuggee && !call->shell->crash_log)
        return status_of(unless_clhsdb("Command not valid until attached to a VM") &&
                         console_error("%s needs a JVM: type attach PID", command->name));
    return parse_invocation(call, words) ? run_redirected(call, redirection) : STATUS_FAILED;
}

enum status run_command(struct shell *shell, const char *line) {
    struct arena arena = {0};
    struct invocation call = {.where = AT_PROMPT, .shell = shell, .arena = &arena};
    struct words words;
    struct redirection redirection;
    const struct command *command = find_command(AT_PROMPT, line);
    bool has_expressions = command && command->operand_kind == OPERAND_EXPRESSION;
    enum status status =
        status_of(split_words(line, has_expressions, &arena, &words, &redirection));
    if (status == STATUS_OK && words.count) {
        if (shell->echo)
            write_line(console_out(), "+ %s", line + strspn(line, BLANKS));
        status = dispatch(&call, words, redirection);
    }
    targets_deinit(&call.targets);
    arena_clear(&arena);
    return status;
}

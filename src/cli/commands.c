#include "cli/commands.h"

#include "analysis/heap/class_prefetch.h"
#include "cli/arguments.h"
#include "cli/suggestion.h"
#include "cli/targets.h"

static const struct command *const GROUPS[] = {
    THREAD_COMMANDS,  FRAME_COMMANDS,  MEMORY_COMMANDS,    OBJECT_COMMANDS, CLASS_COMMANDS,
    CODE_COMMANDS,    TYPE_COMMANDS,   STRUCTURE_COMMANDS, HEAP_COMMANDS,   HEAP_WALK_COMMANDS,
    PROCESS_COMMANDS, SEARCH_COMMANDS, SESSION_COMMANDS,   SHELL_COMMANDS,
};

const struct command *next_command(const struct command *previous) {
    bool is_next = !previous;
    for (size_t i = 0; i < COUNT_OF(GROUPS); i++)
        for (const struct command *command = GROUPS[i]; command->name; command++) {
            if (is_next)
                return command;
            is_next = command == previous;
        }
    return NULL;
}

const struct command *find_command(const char *line) {
    const char *name = line + strspn(line, BLANKS);
    size_t length = strcspn(name, BLANKS);
    for (size_t i = 0; i < COUNT_OF(GROUPS); i++)
        for (const struct command *command = GROUPS[i]; command->name; command++)
            if (strlen(command->name) == length && strncasecmp(command->name, name, length) == 0)
                return command;
    return NULL;
}

enum status command_usage(const struct invocation *call) {
    const struct command *command = call->command;
    return status_of(console_error("usage: %s%s%s", command->name, *command->operands ? " " : "",
                                   command->operands));
}

bool parse_sole_address(const struct invocation *call, uint64_t *address) {
    if (call->words.count == 2)
        return parse_address(call->words.items[1], address);
    command_usage(call);
    return false;
}

/* Those of any release of clhsdb that we lack. */
static bool is_unsupported(const char *name) {
    static const char *const NAMES[] = {"assert",   "buildreplayjars", "dumpcfg", "dumpideal",
                                        "dumpilt",  "dumpreplaydata",  "jseval",  "jsload",
                                        "printall", "printmdo",        "tokenize"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (strcasecmp(name, NAMES[i]) == 0)
            return true;
    return false;
}

enum status unknown_command(const char *name) {
    if (is_unsupported(name))
        return status_of(console_error("jhsdb's command %s is not supported", name));
    struct suggestion suggestion = {.typed = name};
    for (const struct command *command = NULL; (command = next_command(command));)
        suggestion_offer(&suggestion, command->name);
    if (suggestion.nearest)
        return status_of(console_error("unrecognized command '%.80s'; did you mean %s?", name,
                                       suggestion.nearest));
    return status_of(console_error("unrecognized command '%.80s'; try help", name));
}

enum status explain_command(const struct command *command) {
    write_line(console_out(), "%s%s%s: %s", command->name, *command->operands ? " " : "",
               command->operands, command->summary);
    write_literal(console_out(), command->details);
    return STATUS_OK;
}

enum status run_needing(enum command_need need, enum status (*run)(const struct invocation *),
                        struct invocation call) {
    if (need != NEEDS_READING && need < NEEDS_STILLNESS)
        return run(&call);
    struct excerpts classes = {0};
    if (need == NEEDS_CLASSES)
        classes = prefetch_classes(call.session->debuggee, READS_NAMES);
    struct inspection inspection;
    call.inspection = &inspection;
    bool has_begun = session_begin_inspection(call.session, &inspection, need >= NEEDS_STILLNESS);
    if (has_begun && need == NEEDS_CLASSES)
        memory_use_excerpts(&inspection.view->memory, &classes);
    enum status status = has_begun ? run(&call) : STATUS_FAILED;
    if (has_begun && need == NEEDS_CLASSES)
        memory_use_excerpts(&inspection.view->memory, NULL);
    session_end_inspection(call.session, &inspection);
    excerpts_clear(&classes);
    return status;
}

/* No collection may come between the check of an address and its use. */
static enum status run_held_for_operands(struct invocation call) {
    struct session *session = call.session;
    bool takes_hold = !session->holding && call.command->need < NEEDS_STILLNESS &&
                      address_guard_knows_operand(&session->addresses);
    enum status status = takes_hold && !session_hold(session)
                             ? STATUS_FAILED
                             : run_needing(call.command->need, call.command->run, call);
    if (takes_hold)
        session_release(session);
    return status;
}

static enum status run_guarding_addresses(struct invocation call) {
    struct session *session = call.session;
    if (call.command->need == NEEDS_NOTHING || session_is_core(session))
        return run_needing(call.command->need, call.command->run, call);
    struct words operands = {0};
    if (call.command->operand_kind == OPERAND_ADDRESS)
        operands = (struct words){call.words.count - 1, call.words.items + 1};
    bool are_good = address_guard_begin(&session->addresses, session->debuggee, operands,
                                        session->policy == HOLD_ALWAYS);
    enum status status = are_good ? run_held_for_operands(call) : STATUS_FAILED;
    address_guard_end(&session->addresses);
    return status;
}

static enum status run_redirected(struct invocation call, struct redirection redirection) {
    AUTO_WRITER struct writer path = {0};
    if (redirection.path &&
        !console_begin_redirection(expand_home(redirection.path, &path), redirection.appends))
        return STATUS_FAILED;
    enum status status = run_guarding_addresses(call);
    call.session->hold_was_seen |= call.session->holding && call.command->need != NEEDS_NOTHING;
    if (redirection.path)
        console_end_redirection();
    return status;
}

static enum status dispatch(struct session *session, struct words words,
                            struct redirection redirection) {
    struct invocation call = {session, find_command(words.items[0]), words, NULL, NULL};
    if (!call.command)
        return unknown_command(words.items[0]);
    bool has_own_h = strstr(call.command->operands, "[-h]");
    if (has_own_h ? has_option(words, "--help") : asks_for_help(words))
        return explain_command(call.command);
    if (!*call.command->operands && words.count > 1)
        return command_usage(&call);
    if (call.command->need != NEEDS_NOTHING && !session->debuggee)
        return status_of(console_error("%s needs a JVM: type attach PID", call.command->name));
    return run_redirected(call, redirection);
}

enum status run_command(struct session *session, const char *line) {
    struct arena arena = {0};
    struct words words;
    struct redirection redirection;
    enum status status = status_of(split_words(line, &arena, &words, &redirection));
    if (status == STATUS_OK && words.count) {
        if (session->echo)
            write_line(console_out(), "+ %s", line + strspn(line, BLANKS));
        status = dispatch(session, words, redirection);
    }
    arena_clear(&arena);
    return status;
}

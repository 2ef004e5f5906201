#include "cli/completion.h"

#include <stdio.h> /* readline needs it first */

#include <readline/readline.h>

#include "base/array.h"
#include "cli/command_list.h"
#include "commands/memory/eval.h"
#include "hotspot/classes/loaded_classes.h"

/* readline's callbacks take no context. */
static struct {
    struct shell *shell;
    const char *prefix;
    ARRAY_OF(char *) candidates;
} completion;

static void offer(const char *text, size_t length) {
    if (length < strlen(completion.prefix) || !starts_with(text, completion.prefix))
        return;
    char **candidate = ARRAY_PUSH(&completion.candidates);
    if (candidate)
        *candidate = strndup(text, length);
}

/* They are separated by spaces or bars. */
static void offer_keywords(const char *keywords) {
    while (*keywords) {
        size_t length = strcspn(keywords, " |");
        offer(keywords, length);
        keywords += length + (keywords[length] != '\0');
    }
}

static bool is_spelling_of(const struct command_option *option, const char *word) {
    if (starts_with(word, "--"))
        return option->name && is_word(word + 2, option->name);
    return option->letter && word[0] == '-' && word[1] == option->letter && !word[2];
}

static void offer_options(const struct option_list *list) {
    for (const struct command_option *option = list->items; option < list->items + list->count;
         option++) {
        AUTO_WRITER struct writer word = {0};
        if (option->name)
            write_format(&word, "--%s", option->name);
        else
            write_format(&word, "-%c", option->letter);
        if (option->help)
            offer_keywords(writer_string(&word));
    }
}

static void offer_commands(void) {
    size_t position = 0;
    for (const struct command *command; (command = next_command(AT_PROMPT, &position));)
        offer_keywords(command->name);
}

/* Names go to the terminal, so they are offered as we print them, which selects a thread too. */
static void offer_target_text(const char *text) {
    AUTO_WRITER struct writer printed = {0};
    AUTO_WRITER struct writer quoted = {0};
    write_escaped(&printed, text);
    write_quoted_word(&quoted, writer_string(&printed), rl_completion_quote_character);
    const char *word = writer_string(&quoted);
    offer(word, strlen(word));
}

static void offer_threads(bool java_only) {
    struct debuggee *debuggee = completion.shell->debuggee;
    struct dump_request request = {.threads_only = true};
    struct error error;
    const struct dump *dump = debuggee ? debuggee_dump(debuggee, &request, &error) : NULL;
    for (size_t i = 0; dump && i < dump->thread_count; i++) {
        const struct thread_stack *thread = &dump->threads[i];
        if (thread->name && *thread->name && (!java_only || thread->java))
            offer_target_text(thread->name);
    }
}

/* With dots or with slashes, as the user has begun; dots until then. */
static void offer_classes(bool with_simple_names) {
    struct debuggee *debuggee = completion.shell->debuggee;
    struct inspection inspection;
    struct loaded_classes classes = {0};
    struct error error;
    if (!debuggee)
        return;
    if (inspection_begin(&inspection, debuggee, false, &error))
        loaded_classes_list(inspection.view, &classes, &error);
    inspection_end(&inspection);
    bool has_slashes = strchr(completion.prefix, '/') && !strchr(completion.prefix, '.');
    for (size_t i = 0; i < classes.count; i++) {
        AUTO_FREE char *name = strdup(classes.items[i].name);
        for (char *slash = name; name && !has_slashes && (slash = strchr(slash, '/'));)
            *slash = '.';
        if (name)
            offer_target_text(name);
        if (name && with_simple_names && *name != '[' && strchr(name, '.'))
            offer_target_text(strrchr(name, '.') + 1);
    }
}

/* `typed` is the word up to and with its last dot. */
static bool offer_field(void *typed, const struct object_field *field) {
    AUTO_WRITER struct writer word = {0};
    write_literal(&word, typed);
    write_escaped(&word, field->name);
    offer(writer_string(&word), word.size);
    return true;
}

/* A key with a space in it makes the expression longer than readline's word. */
static void offer_expressions(void) {
    const char *dot = strrchr(completion.prefix, '.');
    AUTO_FREE char *line = strndup(rl_line_buffer, (size_t)rl_point);
    AUTO_FREE char *typed =
        dot ? strndup(completion.prefix, (size_t)(dot - completion.prefix) + 1) : NULL;
    rl_completion_append_character = '\0';
    offer_classes(true);
    if (!line || !typed || !completion.shell->debuggee)
        return;
    line[(size_t)rl_point - strlen(dot)] = '\0';
    visit_fields_after(completion.shell, last_expression(line), offer_field, typed);
}

static void offer_files(void) {
    rl_attempted_completion_over = 0; /* readline then does it */
}

static void offer_kind(enum operand_kind kind, const char *keywords, bool is_first) {
    if (kind == OPERAND_COMMAND)
        offer_commands();
    else if (kind == OPERAND_THREAD || kind == OPERAND_ANY_THREAD)
        offer_threads(kind == OPERAND_THREAD);
    else if (kind == OPERAND_CLASS || (kind == OPERAND_CLASS_THEN_FILE && is_first))
        offer_classes(false);
    else if (kind == OPERAND_EXPRESSION)
        offer_expressions();
    else if (kind == OPERAND_CLASS_THEN_FILE || is_path(kind))
        offer_files();
    else
        offer_keywords(keywords ?: "");
}

/* `previous` is the word before the one that is being completed, or NULL for the command's name. */
static void offer_arguments(const struct command *command, const char *previous) {
    struct option_list list;
    list_options(command, AT_PROMPT, &list);
    for (const struct command_option *option = list.items;
         previous && option < list.items + list.count; option++) {
        if (option->value && is_spelling_of(option, previous)) {
            offer_kind(option->kind, option->kind == OPERAND_CHOICE ? option->value : NULL, true);
            return;
        }
    }
    bool is_option = *completion.prefix == '-';
    offer_kind(is_option ? OPERAND_OTHER : command->operand_kind, command->keywords, !previous);
    if (is_option || (command->operand_kind == OPERAND_OTHER && !command->keywords))
        offer_options(&list);
}

/* `before` is the line up to the word that is being completed, without its opening quote. */
static void offer_after(char *before) {
    size_t length = strlen(before);
    while (length && strchr(BLANKS "\"'=", before[length - 1]))
        before[--length] = '\0';
    const struct command *command = find_command(AT_PROMPT, before);
    const char *space = strrchr(before + strspn(before, BLANKS), ' ');
    if (!length)
        offer_commands();
    else if (ends_with(before, ">"))
        offer_files();
    else if (command)
        offer_arguments(command, space ? space + 1 : NULL);
}

/* readline frees each candidate that it is given. */
static char *next_candidate(const char *prefix, int state) {
    (void)prefix;
    (void)state;
    return completion.candidates.count ? completion.candidates.items[--completion.candidates.count]
                                       : NULL;
}

static char **complete(const char *prefix, int start, int end) {
    (void)end;
    rl_attempted_completion_over = 1;
    AUTO_FREE char *before = strndup(rl_line_buffer, (size_t)start);
    completion.prefix = prefix;
    if (before)
        offer_after(before);
    return rl_completion_matches(prefix, next_candidate);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the type is readline's
static int is_protected(char *line, int position) {
    int backslashes = 0;
    while (backslashes < position && line[position - backslashes - 1] == '\\')
        backslashes++;
    return backslashes % 2;
}

void completion_install(struct shell *shell) {
    completion.shell = shell;
    rl_attempted_completion_function = complete;
    rl_completer_word_break_characters = " \t=";
    rl_completer_quote_characters = "\"'";
    rl_char_is_quoted_p = is_protected;
}

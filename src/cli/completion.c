#include "cli/completion.h"

#include <stdio.h> /* readline needs it first */

#include <readline/readline.h>

#include "base/array.h"
#include "cli/command_list.h"
#include "commands/threads/stack_report.h"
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

/* The long options that have a line in a command's help. */
static void offer_options(const char *help) {
    for (const char *line = help; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        const char *option = starts_with(line, "  -") ? strstr(line, "--") : NULL;
        if (option)
            offer(option, strcspn(option, BLANKS));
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
static void offer_classes(void) {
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
    }
}

static void offer_files(void) {
    rl_attempted_completion_over = 0; /* readline then does it */
}

static void offer_operands(const struct command *command, bool is_first) {
    enum operand_kind kind = command->operand_kind;
    if (kind == OPERAND_OTHER || kind == OPERAND_ADDRESS || *completion.prefix == '-') {
        offer_keywords(command->keywords ?: "");
        offer_options(command->details);
        struct option_list list;
        list_options(command, AT_PROMPT, &list);
        for (size_t i = 0; i < list.count; i++) {
            char word[64];
            if (list.items[i].name && list.items[i].help)
                offer(word, (size_t)snprintf(word, sizeof word, "--%s", list.items[i].name));
            if (!list.items[i].name)
                offer(word, (size_t)snprintf(word, sizeof word, "-%c", list.items[i].letter));
        }
    } else if (kind == OPERAND_COMMAND) {
        offer_commands();
    } else if (kind == OPERAND_THREAD) {
        offer_threads(true);
    } else if (kind == OPERAND_CLASS || (kind == OPERAND_CLASS_THEN_FILE && is_first)) {
        offer_classes();
    } else {
        offer_files();
    }
}

/* `before` is the line up to the word that is being completed, without its opening quote. */
static void offer_after(char *before) {
    size_t length = strlen(before);
    while (length && strchr(BLANKS "\"'=", before[length - 1]))
        before[--length] = '\0';
    const struct command *command = find_command(AT_PROMPT, before);
    if (!length)
        offer_commands();
    else if (ends_with(before, ">"))
        offer_files();
    else if (ends_with(before, " --thread"))
        offer_threads(false);
    else if (ends_with(before, " --format"))
        offer_keywords(STACK_FORMATS);
    else if (ends_with(before, " --unwinder"))
        offer_keywords(UNWINDERS);
    else if (command)
        offer_operands(command, !strpbrk(before + strspn(before, BLANKS), BLANKS));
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

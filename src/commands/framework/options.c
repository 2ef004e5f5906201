#include "commands/framework/options.h"

#include <getopt.h>

#include "base/log.h"
#include "commands/framework/command.h"

#define FIRST_LONG_CODE 256

static const struct {
    const char *name;
    const char *extensions[6]; /* the usual one first, and NULL after the last */
} FORMATS[FORMAT_COUNT] = {
    [FORMAT_TEXT] = {"text", {".txt", ".text", ".log", ".out"}},
    [FORMAT_JSON] = {"json", {".json"}},
    [FORMAT_FOLDED] = {"folded", {".folded", ".collapsed"}},
    [FORMAT_JCMD] = {"jcmd", {NULL}},
    [FORMAT_HTML] = {"html", {".html", ".htm"}},
    [FORMAT_PPROF] = {"pprof", {".pb.gz", ".pprof", ".prof", ".pb", ".pprof.gz"}},
};

static bool has_format(const struct command *command, enum format format) {
    return command->render[format] || command->more_formats >> format & 1;
}

static void *field_of(const struct invocation *call, const struct command_option *option) {
    return (char *)call->options + option->offset;
}

bool take_flag(struct invocation *call, const struct command_option *option, const char *text) {
    (void)text;
    return *(bool *)field_of(call, option) = true;
}

bool take_text(struct invocation *call, const struct command_option *option, const char *text) {
    *(const char **)field_of(call, option) = text;
    return true;
}

bool take_texts(struct invocation *call, const struct command_option *option, const char *text) {
    return words_add(field_of(call, option), call->arena, text) || out_of_memory();
}

bool take_count(struct invocation *call, const struct command_option *option, const char *text) {
    return parse_positive(text, option->noun ?: "count", option->most, field_of(call, option));
}

bool take_duration(struct invocation *call, const struct command_option *option, const char *text) {
    return parse_duration(text, field_of(call, option));
}

bool take_choice(struct invocation *call, const struct command_option *option, const char *text) {
    return parse_choice(text, arena_printf(call->arena, "--%s", option->name), option->value,
                        field_of(call, option));
}

static bool take_format(struct invocation *call, const struct command_option *option,
                        const char *text) {
    int position;
    if (!parse_choice(text, "--format", option->value, &position))
        return false;
    for (call->format = 0; strcasecmp(text, FORMATS[call->format].name) != 0;)
        call->format++;
    return call->has_format = true;
}

bool is_format_option(const struct command_option *option) {
    return option->take == take_format;
}

static bool take_output(struct invocation *call, const struct command_option *option,
                        const char *text) {
    (void)option;
    call->output = text;
    return true;
}

/* As in ".txt, .json or .html". */
static void spell_extensions(const struct command *command, char *end) {
    enum format last = FORMAT_COUNT - 1;
    while (last && !(has_format(command, last) && *FORMATS[last].extensions))
        last--;
    for (enum format format = 0; format <= last; format++)
        if (has_format(command, format) && *FORMATS[format].extensions)
            end = stpcpy(stpcpy(end, !format          ? ""
                                     : format == last ? " or "
                                                      : ", "),
                         *FORMATS[format].extensions);
}

/* A name without an extension, or that ends in a number as a log does, says nothing. */
static bool choose_format_by_extension(struct invocation *call) {
    const char *name = call->output ? basename(call->output) : "", *last = strrchr(name, '.');
    if (call->has_format || !last || !last[1 + strspn(last + 1, "0123456789")])
        return true;
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
        for (call->format = 0; call->format < FORMAT_COUNT; call->format++)
            for (const char *const *known = FORMATS[call->format].extensions; *known; known++)
                if (has_format(call->command, call->format) && strcasecmp(dot, *known) == 0)
                    return true;
    char usual[64];
    spell_extensions(call->command, usual);
    return console_error("no format has the extension %.80s: use %s, or give --format", last,
                         usual);
}

static bool take_debug(struct invocation *call, const struct command_option *option,
                       const char *text) {
    (void)call, (void)option, (void)text;
    log_enable();
    return true;
}

static void add_option(struct option_list *list, struct command_option option) {
    if (list->count < MAX_OPTIONS)
        list->items[list->count++] = option;
}

static void add_format_option(const struct command *command, struct option_list *list) {
    char *end = list->formats;
    for (enum format format = 0; format < FORMAT_COUNT; format++)
        if (has_format(command, format))
            end = stpcpy(stpcpy(end, end > list->formats ? "|" : ""), FORMATS[format].name);
    if (strchr(list->formats, '|'))
        add_option(list, (struct command_option){"format", 0, list->formats, "the default is text",
                                                 take_format, .kind = OPERAND_CHOICE});
}

void list_options(const struct command *command, enum front_end where, struct option_list *list) {
    list->count = 0;
    list->formats[0] = '\0';
    for (const struct command_option *option = command->options; option && option->take; option++)
        if (!option->only || option->only == where)
            add_option(list, *option);
    add_format_option(command, list);
    if (command->takes_output) {
        spell_extensions(command,
                         stpcpy(list->output_help, "write there; the format follows from "));
        add_option(list, (struct command_option){"output", 'o', "FILE", list->output_help,
                                                 take_output, .kind = OPERAND_FILE});
    }
    list->own_count = list->count;
    bool takes_target = command->target && (where == AS_MODE || command->offered == AT_PROMPT);
    for (const struct command_option *next = OPTIONS_OF_TARGET; takes_target && next->take;
         next++) {
        struct command_option option = *next;
        if (command->target == ONE_PROCESS && is_option_of_core(next))
            option.help = NULL; /* it is taken only to be refused with a reason */
        add_option(list, option);
    }
    const char *help = "log what is probed, chosen and retried, on standard error";
    add_option(list, (struct command_option){"debug", 0, NULL, where == AS_MODE ? help : NULL,
                                             .take = take_debug});
}

static const struct command_option *with_letter(const struct option_list *list, int letter) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].letter == letter)
            return &list->items[i];
    return NULL;
}

bool asks_for_help(const struct command *command, struct words words) {
    struct option_list list;
    list_options(command, command->offered, &list);
    for (int i = 1; i < words.count && !is_word(words.items[i], "--"); i++)
        if (is_word(words.items[i], "--help") ||
            (is_word(words.items[i], "-h") && !with_letter(&list, 'h')))
            return true;
    return false;
}

/* clhsdb's commands have operands that begin with a dash, such as -1, -nd or a thread's name. */
static bool is_operand(const struct invocation *call, const struct option_list *list,
                       const char *word) {
    if (word[0] != '-' || !word[1])
        return true;
    if (word[1] == '-' || call->command->offered != AT_PROMPT || call->command->target)
        return false;
    const struct command_option *option;
    while (*++word && (option = with_letter(list, *word)))
        if (option->value)
            return false;
    return *word;
}

/* The JDK's separate jmap and jinfo spell their options with one dash. */
static bool check_dashes(const struct command *command, const struct option_list *list,
                         const char *word) {
    for (size_t i = 0; command->is_jhsdb_mode && i < list->count; i++)
        if (list->items[i].name && is_word(word + 1, list->items[i].name))
            return console_error("%s takes -%s, with two dashes", command->name, word);
    return true;
}

struct getopt_tables {
    char letters[sizeof "+:" + MAX_OPTIONS * sizeof "x:"];
    struct option names[MAX_OPTIONS + 1];
};

static void fill_tables(const struct option_list *list, struct getopt_tables *tables) {
    char *letter = stpcpy(tables->letters, "+:");
    struct option *name = tables->names;
    for (size_t i = 0; i < list->count; i++) {
        const struct command_option *option = &list->items[i];
        if (option->name)
            *name++ = (struct option){option->name, option->value ? required_argument : no_argument,
                                      NULL, FIRST_LONG_CODE + (int)i};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->value)
            *letter++ = ':';
    }
}

static bool refuse_option(const char *command, int code, const char *word) {
    if (code == ':')
        return console_error("%s needs a value", word);
    if (word[1] != '-')
        return console_error("%s has no option -%c; try %s --help", command, optopt, command);
    return console_error("%s has no option %s; try %s --help", command, word, command);
}

static bool take_option(struct invocation *call, const struct command_option *option,
                        const char *text) {
    /* No shell has seen the paths that are typed at the prompt. */
    return option->take(
        call, option,
        is_path(option->kind) && call->where == AT_PROMPT ? expand_home(call->arena, text) : text);
}

static bool take_words(struct invocation *call, struct words words) {
    struct option_list list;
    struct getopt_tables tables = {0};
    list_options(call->command, call->where, &list);
    fill_tables(&list, &tables);
    opterr = optind = 0;
    getopt_long(1, words.items, tables.letters, tables.names, NULL); /* makes glibc start afresh */
    for (bool has_ended = false; optind < words.count;) {
        const char *word = words.items[optind];
        if (has_ended || is_operand(call, &list, word)) {
            call->operands.items[call->operands.count++] = words.items[optind++];
        } else if (is_word(word, "--")) {
            has_ended = ++optind;
        } else if (!check_dashes(call->command, &list, word)) {
            return false;
        } else {
            int code = getopt_long(words.count, words.items, tables.letters, tables.names, NULL);
            const struct command_option *option = code >= FIRST_LONG_CODE
                                                      ? &list.items[code - FIRST_LONG_CODE]
                                                      : with_letter(&list, code);
            const struct command_option *meant = code == ':' && optopt >= FIRST_LONG_CODE
                                                     ? &list.items[optopt - FIRST_LONG_CODE]
                                                     : option;
            if (option ? !take_option(call, option, optarg)
                       : !refuse_option(call->command->name, code, word)) {
                call->status = meant && meant->fails_like_jhsdb ? STATUS_FAILED : call->status;
                return false;
            }
        }
    }
    return true;
}

static bool check_operand_count(const struct invocation *call) {
    int count = call->operands.count, most = call->command->max_operands;
    if (count > most && call->where == AS_MODE)
        return console_error("unexpected argument '%.80s'; try jhsdb-c %s --help",
                             call->operands.items[most], call->command->name);
    return (count >= call->command->min_operands && count <= most) || usage_error(call);
}

bool parse_invocation(struct invocation *call, struct words words) {
    const struct command *command = call->command;
    call->options = arena_alloc(call->arena, command->options_size ?: 1);
    call->operands.items = arena_array(call->arena, (size_t)words.count, sizeof(char *));
    if (!call->options || !call->operands.items)
        return out_of_memory();
    if (command->defaults)
        memcpy(call->options, command->defaults, command->options_size);
    return take_words(call, words) && (call->where != AS_MODE || take_targets(call)) &&
           check_operand_count(call) && choose_format_by_extension(call) &&
           (!command->parse || command->parse(call));
}

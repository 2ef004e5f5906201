#include "commands/profile/sample_arguments.h"

#include "commands/io/console.h"
#include "commands/io/output_file.h"

#define DEFAULT_DURATION_US 10000000
#define DEFAULT_RATE 100

static bool take_rate(struct sample_arguments *arguments, const char *text) {
    size_t length = strlen(text);
    bool has_unit = length > 2 && strcasecmp(text + length - 2, "hz") == 0;
    AUTO_FREE char *number = strndup(text, has_unit ? length - 2 : length);
    uint64_t rate;
    if (!parse_positive(number ?: text, "rate in Hz", MAX_SAMPLE_RATE, &rate))
        return false;
    arguments->options.rate = (unsigned)rate;
    return true;
}

static bool take_option(void *context, int option, const char *value) {
    struct sample_arguments *arguments = context;
    int position = 0;
    bool is_valid = true;
    switch (option) {
    case 'o':
        arguments->output = value;
        return true;
    case OPTION_BY_THREAD:
        return arguments->by_thread = true;
    case OPTION_DURATION:
        return parse_duration(value, &arguments->duration_us) &&
               (arguments->duration_us || console_error("--duration must be more than 0"));
    case OPTION_ENGINE:
        is_valid = parse_choice(value, "--engine", SAMPLE_ENGINES, &position);
        arguments->options.engine = (enum sample_engine)position;
        return is_valid;
    case OPTION_FORMAT:
        is_valid = parse_choice(value, "--format", PROFILE_FORMATS, &position);
        arguments->format = (enum profile_format)position;
        return arguments->has_format = is_valid;
    case OPTION_IDLE:
        return arguments->text.shows_idle = true;
    case OPTION_MODE:
        is_valid = parse_choice(value, "--mode", "cpu|wall", &position);
        arguments->options.mode = (enum sample_mode)position;
        return is_valid;
    case OPTION_RATE:
        return take_rate(arguments, value);
    case OPTION_THREAD:
        return thread_filter_add(&arguments->filter, value);
    case OPTION_TOP:
        return parse_positive(value, "number of rows", MAX_PROFILE_NODES, &arguments->text.top);
    default:
        return targets_take_option(&arguments->targets, option, value);
    }
}

static bool choose_format(struct sample_arguments *arguments) {
    static const struct {
        const char *extension;
        enum profile_format format;
    } KNOWN[] = {
        {".txt", PROFILE_TEXT},       {".text", PROFILE_TEXT},        {".log", PROFILE_TEXT},
        {".out", PROFILE_TEXT},       {".html", PROFILE_HTML},        {".htm", PROFILE_HTML},
        {".folded", PROFILE_FOLDED},  {".collapsed", PROFILE_FOLDED}, {".pprof", PROFILE_PPROF},
        {".prof", PROFILE_PPROF},     {".pb", PROFILE_PPROF},         {".pb.gz", PROFILE_PPROF},
        {".pprof.gz", PROFILE_PPROF},
    };
    const char *name = arguments->output ? basename(arguments->output) : "";
    const char *last = strrchr(name, '.');
    if (arguments->has_format || !last || !last[1 + strspn(last + 1, "0123456789")])
        return true;
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++) {
        for (size_t i = 0; i < COUNT_OF(KNOWN); i++) {
            arguments->format = KNOWN[i].format;
            if (strcasecmp(dot, KNOWN[i].extension) == 0)
                return true;
        }
    }
    return console_error("no format has the extension %.80s: use .txt, .folded, .html or .pb.gz, "
                         "or give --format",
                         last);
}

bool sample_arguments_parse(struct sample_arguments *arguments, struct words words) {
    static const struct option LONG_OPTIONS[] = {
        TARGET_OPTIONS,
        {"by-thread", no_argument, NULL, OPTION_BY_THREAD},
        {"duration", required_argument, NULL, OPTION_DURATION},
        {"engine", required_argument, NULL, OPTION_ENGINE},
        {"format", required_argument, NULL, OPTION_FORMAT},
        {"idle", no_argument, NULL, OPTION_IDLE},
        {"mode", required_argument, NULL, OPTION_MODE},
        {"output", required_argument, NULL, 'o'},
        {"rate", required_argument, NULL, OPTION_RATE},
        {"thread", required_argument, NULL, OPTION_THREAD},
        {"top", required_argument, NULL, OPTION_TOP},
        {0}};
    static const struct option_syntax SYNTAX = {":o:", LONG_OPTIONS, take_option};
    static const enum profile_detail DETAILS[] = {[PROFILE_TEXT] = DETAIL_KINDS,
                                                  [PROFILE_FOLDED] = DETAIL_NAMES,
                                                  [PROFILE_HTML] = DETAIL_KINDS,
                                                  [PROFILE_PPROF] = DETAIL_LINES};
    *arguments =
        (struct sample_arguments){.options.rate = DEFAULT_RATE, .duration_us = DEFAULT_DURATION_US};
    if (!parse_options(&words, &SYNTAX, arguments) ||
        !targets_take_only_process(&arguments->targets, words, "sample") ||
        !choose_format(arguments))
        return false;
    arguments->options.detail = DETAILS[arguments->format];
    if (arguments->filter.selectors.count) {
        arguments->text.shows_idle = true; /* each of them was asked for */
        arguments->options.select = thread_filter_try;
        arguments->options.select_context = &arguments->filter;
    }
    return arguments->format != PROFILE_PPROF || !is_standard_output(arguments->output) ||
           !isatty(STDOUT_FILENO) ||
           console_error("the pprof format is binary: give -o FILE, or redirect the output");
}

void sample_arguments_deinit(struct sample_arguments *arguments) {
    targets_deinit(&arguments->targets);
    thread_filter_deinit(&arguments->filter);
}

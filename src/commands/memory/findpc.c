#include "commands/framework/command.h"
#include "commands/framework/targets.h"
#include "commands/io/line_input.h"
#include "commands/io/signals.h"
#include "commands/memory/address_report.h"

#define SEPARATORS BLANKS ",;\"'"

struct findpc_options {
    struct targets targets;
    struct addresses addresses;
    enum format format;
    bool reads_input;
    size_t input_position; /* the number of addresses that come before the "-" */
};

static bool take_option(void *context, int option, const char *value) {
    struct findpc_options *options = context;
    if (is_target_option(option))
        return targets_take_option(&options->targets, option, value);
    return parse_format(value, RECORD_FORMATS, &options->format);
}

static bool parse(struct words arguments, struct findpc_options *options) {
    static const struct option LONG_OPTIONS[] = {
        TARGET_OPTIONS, {"format", required_argument, NULL, OPTION_FORMAT}, {0}};
    static const struct option_syntax SYNTAX = {":", LONG_OPTIONS, take_option};
    if (!parse_options(&arguments, &SYNTAX, options) ||
        !targets_take_one(&options->targets, &arguments))
        return false;
    if (!arguments.count)
        return console_error("no address: give some, or - to read them from standard input");
    for (int i = 0; i < arguments.count; i++) {
        if (is_word(arguments.items[i], "-")) {
            options->reads_input = true;
            options->input_position = options->addresses.list.count;
        } else if (!addresses_add(&options->addresses, arguments.items[i])) {
            return false;
        }
    }
    return true;
}

/* A line is taken up to its first malformed word. */
static bool add_line(struct addresses *addresses, const struct line *line) {
    AUTO_FREE char *text = strndup(line->text, strcspn(line->text, "#"));
    bool well_formed = text || console_error("out of memory");
    console_set_origin(line->file, line->number);
    for (char *rest = text, *word; well_formed && (word = strsep(&rest, SEPARATORS));)
        well_formed = !*word || addresses_add(addresses, word);
    console_set_origin(NULL, 0);
    return well_formed;
}

/* Answers whatever has arrived in one go: a slow writer gets prompt answers, a fast one few stops.
 */
static bool report_input(struct debuggee *debuggee, enum format format) {
    AUTO_LINE_INPUT struct line_input input = {.fd = STDIN_FILENO, .name = STANDARD_INPUT_NAME};
    bool well_formed = true;
    while (!input.ended) {
        AUTO_LINES struct lines ready = {0};
        AUTO_ADDRESSES struct addresses addresses = {0};
        console_flush();
        if (!console_closed())
            signals_wait(input.fd, NO_DEADLINE);
        if (console_closed() || !lines_add_ready(&ready, &input))
            return false;
        for (size_t i = 0; i < ready.list.count; i++)
            well_formed &= add_line(&addresses, &ready.list.items[i]);
        if (!report_addresses(debuggee, addresses.list.items, addresses.list.count, format))
            return false;
    }
    return well_formed;
}

static bool report_all(const struct findpc_options *options) {
    struct debuggee *debuggee = target_open(&options->targets.list.items[0]);
    const uint64_t *addresses = options->addresses.list.items;
    size_t before = options->input_position, after = options->addresses.list.count - before;
    if (!debuggee)
        return false;
    bool succeeded = report_addresses(debuggee, addresses, before, options->format);
    if (succeeded && options->reads_input)
        succeeded = report_input(debuggee, options->format);
    if (after)
        succeeded &= report_addresses(debuggee, addresses + before, after, options->format);
    debuggee_close(debuggee);
    return succeeded;
}

static enum status mode_findpc(struct words arguments) {
    struct findpc_options options = {0};
    enum status status =
        parse(arguments, &options) ? status_of(report_all(&options)) : STATUS_USAGE;
    targets_deinit(&options.targets);
    addresses_deinit(&options.addresses);
    return status;
}

const struct command FINDPC_MODE = {
    .name = "findpc",
    .offered = AS_MODE,
    .operands = "TARGET ADDRESS... [--format text|json]",
    .summary = "say what each address is",
    .details = RECORD_FORMATS_HELP
    "\n"
    "Addresses are hexadecimal, with or without 0x; - reads them from standard input.\n",
    .mode_examples = "jhsdb-c findpc 4242 0x00007f3a0d8a1c40\n"
                     "jhsdb-c findpc 4242 - --format json < addresses.txt\n",
    .legacy_mode = mode_findpc,
};

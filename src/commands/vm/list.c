#include "commands/framework/arguments.h"
#include "commands/framework/command.h"
#include "render/text/process_table.h"

static bool take_format(void *format, int option, const char *value) {
    (void)option;
    return parse_format(value, RECORD_FORMATS, format);
}

static enum status mode_list(struct words arguments) {
    static const struct option LONG_OPTIONS[] = {{"format", required_argument, NULL, OPTION_FORMAT},
                                                 {0}};
    static const struct option_syntax SYNTAX = {":", LONG_OPTIONS, take_format};
    enum format format = FORMAT_TEXT;
    if (!parse_options(&arguments, &SYNTAX, &format))
        return STATUS_USAGE;
    if (arguments.count) {
        console_error("unexpected argument '%s'; list takes only --format", arguments.items[0]);
        return STATUS_USAGE;
    }
    struct process_list list = {0};
    struct error error;
    bool scanned = process_list_scan(&list, &error) || console_report(&error);
    if (scanned && format == FORMAT_JSON)
        write_processes_json(console_out(), &list);
    else if (scanned)
        write_processes_text(console_out(), &list);
    if (scanned && format == FORMAT_TEXT && !list.jvms.count && geteuid() != 0)
        console_note("No JVM is visible to this user. Run it with sudo for those of others.");
    process_list_deinit(&list);
    return status_of(scanned);
}

const struct command LIST_MODE = {
    .name = "list",
    .offered = AS_MODE,
    .operands = "[--format text|json]",
    .summary = "list the JVMs that this user can see",
    .details = RECORD_FORMATS_HELP,
    .mode_examples = "jhsdb-c list\n",
    .legacy_mode = mode_list,
};

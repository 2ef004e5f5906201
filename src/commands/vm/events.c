#include "analysis/hs_err/crash_log.h"
#include "analysis/hs_err/vm_records.h"
#include "commands/framework/command.h"
#include "hotspot/errors/event_logs.h"
#include "render/json/events_json.h"
#include "render/text/events_text.h"

struct events_options {
    const char *log;
    uint64_t last;
};

static const struct command_option OPTIONS[] = {
    {"log", 0, "NAME", "only the logs whose names contain this, such as gc, deopt or exceptions",
     SETS_TEXT(struct events_options, log)},
    {"last", 0, "N", "only the latest N events of each log",
     SETS_COUNT(struct events_options, last, MAX_EVENTS_IN_LOG)},
    {0},
};

/* As in jcmd, a handle chooses its log alone. */
static bool select_logs(event_logs *logs, const char *wanted, struct error *error) {
    AUTO_WRITER struct writer names = {0};
    size_t kept = 0;
    for (size_t i = 0; i < logs->count; i++) {
        const struct event_log *log = &logs->items[i];
        if (strcasecmp(log->handle ?: log->name, wanted) == 0) {
            *logs = (event_logs){&logs->items[i], 1};
            return true;
        }
        write_format(&names, "%s\"%s\"", i ? ", " : "", log->name);
    }
    for (size_t i = 0; i < logs->count; i++)
        if (strcasestr(logs->items[i].name, wanted))
            logs->items[kept++] = logs->items[i];
    logs->count = kept;
    return kept || error_set(error, ERROR_NOT_FOUND, "no log is named \"%s\"; this JVM has %s",
                             wanted, writer_string(&names));
}

static bool run(struct invocation *call, void *result) {
    const struct events_options *options = call->options;
    event_logs *logs = result;
    const struct crash_log *log = call->shell->crash_log;
    size_t most = options->last ?: MAX_EVENTS_IN_LOG;
    call->is_partial = log ? !reported_events(&log->report, most, call->arena, logs, call->error)
                           : !event_logs_read(call->inspection->view, most, logs, call->error);
    return logs->count && (!options->log || select_logs(logs, options->log, call->error));
}

const struct command EVENTS_COMMAND = {
    .name = "events",
    .offered = EVERYWHERE,
    .target = ONE_TARGET,
    .operands = "[--log NAME] [--last N]",
    .summary = "print the VM's logs of recent events",
    .details = "They hold its latest collections, compilations, deoptimisations, exceptions and\n"
               "loaded libraries, as in an hs_err file. The JVM is not stopped.\n",
    .examples = "events --log gc --last 2\n",
    .mode_examples = "jhsdb-c events 4242 --log exceptions\n"
                     "jhsdb-c events --core core.4242 --last 5\n",
    .options = OPTIONS,
    .options_size = sizeof(struct events_options),
    .need = NEEDS_READING,
    .reads_hs_err = true,
    .run = run,
    .result_size = sizeof(event_logs),
    .render = {[FORMAT_TEXT] = render_events_text, [FORMAT_JSON] = render_events_json},
};

#include "commands/framework/command.h"
#include "compat/settings_text.h"
#include "hotspot/perf_counters.h"
#include "render/json/vm_json.h"

struct jsnap_options {
    bool all;
};

static const struct command_option OPTIONS[] = {
    {"all", 0, NULL, "also the sun.* counters, which are not a stable interface",
     SETS_FLAG(struct jsnap_options, all)},
    {0},
};

static bool read_counters(struct invocation *call, void *result) {
    const struct jsnap_options *options = call->options;
    struct perf_counters *counters = result;
    call->is_partial = !perf_counters_read(call->inspection->view, counters, call->error);
    size_t kept = 0;
    for (size_t i = 0; i < counters->list.count; i++)
        if (options->all || counters->list.items[i].is_supported)
            counters->list.items[kept++] = counters->list.items[i];
    counters->list.count = kept;
    return true;
}

static bool warn_of_missing(struct invocation *call, const void *result) {
    const struct perf_counters *counters = result;
    if (counters->state != COUNTERS_READY && call->format != FORMAT_TEXT) /* which says so itself */
        console_warning("this JVM has no counters%s",
                        counters->state == COUNTERS_OFF ? ": see -XX:+UsePerfData" : " yet");
    if (counters->overflow)
        console_warning("some counters are missing, since -XX:PerfDataMemorySize is %" PRIu64
                        " bytes too small",
                        counters->overflow);
    return true;
}

static void clear_counters(void *result) {
    struct perf_counters *counters = result;
    free(counters->list.items);
}

const struct command JSNAP_MODE = {
    .name = "jsnap",
    .offered = AS_MODE,
    .target = ONE_TARGET,
    .is_jhsdb_mode = true,
    .operands = "[--all]",
    .summary = "print performance counters, as jhsdb does",
    .mode_examples = "jhsdb-c jsnap --pid 4242 --all\n",
    .options = OPTIONS,
    .options_size = sizeof(struct jsnap_options),
    .need = NEEDS_READING,
    .run = read_counters,
    .result_size = sizeof(struct perf_counters),
    .render = {[FORMAT_TEXT] = render_counters_text, [FORMAT_JSON] = render_counters_json},
    .conclude = warn_of_missing,
    .clear = clear_counters,
};

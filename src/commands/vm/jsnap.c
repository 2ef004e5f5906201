#include "commands/framework/command.h"
#include "commands/framework/jhsdb_mode.h"
#include "compat/settings_text.h"

static enum status print_counters(const struct invocation *call) {
    const struct mode_option *all = call->context;
    struct perf_counters counters;
    struct error error;
    bool is_whole = perf_counters_read(call->inspection->view, &counters, &error);
    if (counters.state != COUNTERS_READY)
        write_line(console_out(), "PerfMemory is not %s",
                   counters.state == COUNTERS_OFF ? "initialized" : "accessible");
    for (size_t i = 0; i < counters.list.count; i++)
        if (all->given || counters.list.items[i].is_supported)
            write_counter(console_out(), &counters.list.items[i]);
    free(counters.list.items);
    if (counters.overflow)
        console_warning("some counters are missing, since -XX:PerfDataMemorySize is %" PRIu64
                        " bytes too small",
                        counters.overflow);
    return status_of(is_whole || console_report(&error));
}

static enum status mode_jsnap(struct words arguments) {
    struct mode_option all = {.name = "all"};
    struct debuggee_options target;
    if (!jhsdb_mode_parse(arguments, &all, 1, &target))
        return STATUS_USAGE;
    return jhsdb_mode_run(&target, &(struct mode_step){NEEDS_READING, print_counters, &all}, 1);
}

const struct command JSNAP_MODE = {
    .name = "jsnap",
    .offered = AS_MODE,
    .operands = "TARGET [--all]",
    .summary = "print performance counters, as jhsdb does",
    .details = "  --all               also the sun.* counters, which are not a stable interface\n"
               "\n" JVM_OPTIONS_HELP,
    .mode_examples = "jhsdb-c jsnap --pid 4242 --all\n",
    .legacy_mode = mode_jsnap,
};

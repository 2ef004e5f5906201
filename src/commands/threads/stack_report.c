#include "commands/threads/stack_report.h"

#include "commands/framework/targets.h"
#include "commands/io/signals.h"
#include "compat/thread_print.h"
#include "render/folded.h"
#include "render/json/stack_json.h"
#include "render/text/stack_text.h"

#define DEFAULT_INTERVAL_US 1000000

struct source {
    const struct debuggee_options *target; /* NULL if the caller owns the debuggee */
    struct debuggee *debuggee;
    bool dropped;
};

struct report {
    struct stack_options *options;
    struct folded_profile folded;
    bool has_dump;
    enum status status;
};

void stack_options_deinit(struct stack_options *options) {
    thread_filter_deinit(&options->filter);
}

static bool parse_unwinder(const char *text, enum unwinder *unwinder) {
    int position;
    if (!parse_choice(text, "--unwinder", UNWINDERS, &position))
        return false;
    *unwinder = position == 0 ? UNWINDER_LIBDW : UNWINDER_LIBUNWIND;
    return true;
}

bool stack_options_take(void *stack_options, int option, const char *value) {
    struct stack_options *options = stack_options;
    switch (option) {
    case OPTION_COUNT:
        return parse_positive(value, "count", UINT32_MAX, &options->count);
    case OPTION_FORMAT:
        return parse_format(value, STACK_FORMATS, &options->format);
    case OPTION_INTERVAL:
        options->has_interval = true;
        return parse_duration(value, &options->interval_us);
    case OPTION_THREAD:
        return thread_filter_add(&options->filter, value);
    case OPTION_UNWINDER:
        return parse_unwinder(value, &options->unwinder);
    default:
        options->group |= option == OPTION_GROUP;
        options->kernel |= option == OPTION_KERNEL;
        options->locals |= option == OPTION_LOCALS;
        options->all_virtual |= option == OPTION_VIRTUAL;
        options->strict |= option == OPTION_STRICT;
        options->verbose |= option == 'v';
        return true;
    }
}

bool stack_options_check(const struct stack_options *options) {
    if (options->format == FORMAT_JCMD && (options->group || options->kernel))
        return console_error("--format jcmd has no place for --%s",
                             options->group ? "group" : "kernel");
    if (options->locals && options->group)
        return console_error("--group has no place for --locals, which differ between threads");
    if (options->locals && options->format != FORMAT_TEXT && options->format != FORMAT_JSON)
        return console_error("--locals needs the format text or json");
    return !options->has_interval || options->count ||
           console_error("--interval needs --count, the number of dumps to take");
}

static bool print_dump(struct report *report, const struct dump *dump) {
    const struct stack_options *options = report->options;
    if (options->format == FORMAT_FOLDED)
        return folded_add(&report->folded, dump);
    if (options->format == FORMAT_JCMD) {
        write_thread_print(console_out(), dump);
        return true;
    }
    struct arena arena = {0};
    struct thread_groups groups;
    bool grouped = group_threads(dump, options->group, &arena, &groups);
    if (grouped && options->format == FORMAT_JSON)
        write_stack_json(console_out(), &groups);
    else if (grouped)
        write_stack_text(console_out(), &groups, options->verbose);
    arena_clear(&arena);
    return grouped;
}

static bool dump_source(struct report *report, struct source *source) {
    struct stack_options *options = report->options;
    if (!source->debuggee && !(source->debuggee = target_open(source->target)))
        return false;
    struct dump_request request = {.unwinder = options->unwinder,
                                   .kernel_frames = options->kernel,
                                   .locals = options->locals,
                                   .details = options->format == FORMAT_JCMD};
    enum dump_extent extent = options->all_virtual               ? WITH_ALL_VIRTUAL
                              : options->format == FORMAT_FOLDED ? STACKS_ALONE
                                                                 : WITH_DIAGNOSIS;
    const struct dump *dump =
        dump_filtered(source->debuggee, request, extent, &options->filter, options->index);
    if (!dump)
        return false;
    report->has_dump = true;
    for (size_t i = 0; options->strict && i < dump->thread_count; i++)
        if (!dump->threads[i].complete)
            report->status = worse_status(report->status, STATUS_INCOMPLETE);
    return !dump->thread_count || print_dump(report, dump) || console_error("out of memory");
}

static void drop(struct source *source) {
    if (source->target)
        debuggee_close(source->debuggee);
    *source = (struct source){.dropped = true};
}

/* Returns whether any source is left for another round. */
static bool dump_round(struct report *report, struct source *sources, size_t count, bool is_last) {
    bool any_left = false;
    for (size_t i = 0; i < count && !console_closed(); i++) {
        if (sources[i].dropped)
            continue;
        bool dumped = dump_source(report, &sources[i]);
        if (!dumped)
            report->status = STATUS_FAILED;
        if (!dumped || is_last)
            drop(&sources[i]);
        else
            any_left = true;
    }
    return any_left && !console_closed();
}

static bool sleep_until(uint64_t deadline_us) {
    console_checkpoint();
    while (!console_closed() && monotonic_us() < deadline_us)
        signals_wait(-1, deadline_us);
    return !console_closed();
}

/* Ctrl-C ends a series early, but what it has gathered is still worth having. */
static void print_folded(const struct folded_profile *folded) {
    bool interrupted = signals_take_interrupt();
    write_folded(console_out(), folded);
    if (interrupted) {
        console_checkpoint();
        (void)raise(SIGINT);
    }
}

static enum status report_sources(struct stack_options *options, struct source *sources,
                                  size_t count) {
    struct report report = {.options = options};
    uint64_t interval_us = options->has_interval ? options->interval_us : DEFAULT_INTERVAL_US;
    for (uint64_t round = 1;; round++) {
        uint64_t next_start = monotonic_us() + interval_us;
        if (!dump_round(&report, sources, count, round >= options->count) ||
            !sleep_until(next_start))
            break;
    }
    for (size_t i = 0; i < count; i++)
        drop(&sources[i]);
    if (options->format == FORMAT_FOLDED)
        print_folded(&report.folded);
    folded_deinit(&report.folded);
    if (report.has_dump && !thread_filter_all_matched(&options->filter))
        return STATUS_FAILED;
    return report.status;
}

enum status report_stacks(struct stack_options *options, const struct debuggee_options *targets,
                          size_t count) {
    AUTO_FREE struct source *sources = calloc(count, sizeof *sources);
    if (!sources) {
        console_error("out of memory");
        return STATUS_FAILED;
    }
    for (size_t i = 0; i < count; i++)
        sources[i].target = &targets[i];
    return report_sources(options, sources, count);
}

enum status report_open_stacks(struct stack_options *options, struct debuggee *debuggee) {
    struct source source = {.debuggee = debuggee};
    return report_sources(options, &source, 1);
}

#include "base/thread_control.h"
#include "commands/framework/command.h"
#include "commands/io/output_file.h"
#include "commands/io/signals.h"
#include "commands/threads/thread_filter.h"
#include "profile/sampler.h"
#include "render/profile_formats.h"

#define DEFAULT_DURATION_US 10000000
#define DEFAULT_RATE 100
/* Between two runs of the sampler nothing is traced, so we may print, or be suspended. */
#define RUN_US 250000
#define FEW_SAMPLES 20
/* In less time, even a busy thread may get no sample: the kernel reports CPU time in steps. */
#define SIGNIFICANT_INTERVALS 5
#define SIGNIFICANT_US 50000

struct sample_arguments {
    struct sample_options sampler;
    struct profile_report report;
    struct words threads;
    uint64_t duration_us;
};

struct sample_result {
    struct profile_report report; /* first, since that is what the renderers take */
    struct sampler *sampler;
    struct thread_filter filter;
    int ending_signal;
};

static bool take_rate(struct invocation *call, const struct command_option *option,
                      const char *text) {
    (void)option;
    struct sample_arguments *arguments = call->options;
    int length = (int)strlen(text);
    bool has_unit = length > 2 && strcasecmp(text + length - 2, "hz") == 0;
    uint64_t rate = 0;
    bool is_valid = parse_positive(arena_printf(call->arena, "%.*s", length - 2 * has_unit, text),
                                   "rate in Hz", MAX_SAMPLE_RATE, &rate);
    arguments->sampler.rate = (unsigned)rate;
    return is_valid;
}

static bool check_arguments(struct invocation *call) {
    const struct sample_arguments *arguments = call->options;
    if (!arguments->duration_us)
        return console_error("--duration must be more than 0");
    return call->format != FORMAT_PPROF || !is_standard_output(call->output) ||
           !isatty(STDOUT_FILENO) ||
           console_error("the pprof format is binary: give -o FILE, or redirect the output");
}

static void show_progress(const struct profile_summary *summary, uint64_t duration_us) {
    char line[128];
    (void)snprintf(line, sizeof line, "Sampling: %.0f of %g s, %" PRIu64 " %s; Ctrl-C ends it",
                   (double)summary->duration_us / 1e6, (double)duration_us / 1e6, summary->taken,
                   plural(summary->taken, "sample", "samples"));
    console_progress(line);
}

static bool gather(struct invocation *call, struct sample_result *result, struct error *error) {
    const struct sample_arguments *arguments = call->options;
    uint64_t end_us = monotonic_us() + arguments->duration_us;
    bool succeeded = true;
    if (arguments->duration_us > RUN_US)
        thread_filter_warn_unmatched(&result->filter);
    while (succeeded && !signals_cancelled() && monotonic_us() < end_us) {
        show_progress(sampler_summary(result->sampler), arguments->duration_us);
        succeeded = sampler_run(result->sampler, MIN(monotonic_us() + RUN_US, end_us), error);
        report_warnings(call->shell->debuggee);
    }
    console_progress(NULL);
    return succeeded;
}

static bool take_samples(struct invocation *call, void *storage) {
    struct sample_arguments *arguments = call->options;
    struct sample_result *result = storage;
    if (!thread_filter_init(&result->filter, call->arena, arguments->threads))
        return false;
    result->report = arguments->report;
    if (result->filter.count) {
        result->report.shows_idle = true; /* each of them was asked for */
        arguments->sampler.select = thread_filter_try;
        arguments->sampler.select_context = &result->filter;
    }
    arguments->sampler.detail = call->format == FORMAT_FOLDED  ? DETAIL_NAMES
                                : call->format == FORMAT_PPROF ? DETAIL_LINES
                                                               : DETAIL_KINDS;
    /* Otherwise, on a shared processor, we would run mostly when the target had just blocked. */
    prefer_prompt_wakeups();
    result->sampler = sampler_create(call->shell->debuggee, &arguments->sampler, call->error);
    if (!result->sampler)
        return false;
    struct error error = {0};
    bool ended_well = gather(call, result, &error);
    result->ending_signal = signals_take_ending();
    result->report.profile = sampler_finish(result->sampler);
    report_warnings(call->shell->debuggee);
    if (!ended_well)
        console_warning("sampling ended early: %s", error.message);
    call->status = status_of(thread_filter_all_matched(&result->filter) &&
                             (ended_well || error.code == ERROR_NO_TARGET));
    return true;
}

static void give_advice(const struct profile_summary *summary) {
    bool is_empty = !summary->taken && !summary->missed;
    uint64_t significant_us =
        MAX(SIGNIFICANT_US, SIGNIFICANT_INTERVALS * sample_interval_ns(summary) / 1000);
    if (is_empty && summary->duration_us < significant_us)
        console_note("Sampling ended after %.0f ms, too soon for a sample at %u Hz",
                     (double)summary->duration_us / 1e3, summary->rate);
    else if (is_empty && summary->mode == SAMPLE_CPU)
        console_note("The threads used no CPU time to speak of: --mode wall shows where they wait");
    if (summary->missed > FEW_SAMPLES + summary->taken / 10)
        console_warning(
            "many samples were missed, and count towards their threads' nearest stacks: "
            "take the shares of frames as rough");
}

static bool summarize(struct invocation *call, const void *storage) {
    const struct sample_result *result = storage;
    bool has_summary = is_standard_output(call->output) &&
                       (call->format == FORMAT_TEXT || call->format == FORMAT_JSON);
    for (unsigned line = 0; !has_summary && line < SUMMARY_LINES; line++) {
        AUTO_WRITER struct writer text = {0};
        write_summary_line(&text, result->report.profile, line);
        console_note("%s", writer_string(&text));
    }
    if (call->status == STATUS_OK)
        give_advice(&result->report.profile->summary);
    /* Ctrl-C is a usual way to finish. Any other signal takes effect once the profile is out. */
    console_flush();
    if (result->ending_signal && result->ending_signal != SIGINT)
        (void)raise(result->ending_signal);
    return true;
}

static void clear_result(void *result) {
    sampler_destroy(((struct sample_result *)result)->sampler);
}

static const struct command_option OPTIONS[] = {
    {"duration", 0, "T", "how long to sample (default 10s); Ctrl-C ends it early",
     SETS_MICROSECONDS(struct sample_arguments, duration_us)},
    {"rate", 0, "HZ", "samples a second for each thread, up to 10000 (default 100)",
     .take = take_rate},
    {"mode", 0, "cpu|wall", "by the CPU time that threads use (the default), or all threads alike",
     SETS_CHOICE(struct sample_arguments, sampler.mode)},
    {"engine", 0, "auto|perf|ptrace",
     "the default is perf, which stops no thread, if the kernel allows it",
     SETS_CHOICE(struct sample_arguments, sampler.engine)},
    {"thread", 0, "NAME|ID", "only this thread or pattern, even if idle; may be repeated",
     ADDS_TEXT(struct sample_arguments, threads), .kind = OPERAND_ANY_THREAD},
    {"top", 0, "N", "in text and json, the rows of each table",
     SETS_COUNT(struct sample_arguments, report.top, MAX_PROFILE_NODES), .noun = "number of rows"},
    {"idle", 0, NULL, "in the tables of wall mode, also count threads that wait for work",
     SETS_FLAG(struct sample_arguments, report.shows_idle)},
    {"by-thread", 0, NULL, "in folded and html, put each thread's name at the root",
     SETS_FLAG(struct sample_arguments, report.by_thread)},
    {0},
};

const struct command SAMPLE_COMMAND = {
    .name = "sample",
    .offered = AS_MODE,
    .target = ONE_PROCESS,
    .operands = "[OPTION]...",
    .summary = "profile a JVM's Java and native code from outside it",
    .details =
        "The engine perf takes samples from the kernel's perf events, and ptrace by stopping one\n"
        "thread at a time. The summary says which ran, and why. The format html is a flame graph\n"
        "in one file. After Ctrl-C the profile is still written.\n",
    .mode_examples = "jhsdb-c sample 4242\n"
                     "jhsdb-c sample 4242 --duration 30 -o flames.html\n"
                     "jhsdb-c sample 4242 --mode wall --thread main -o wall.pb.gz\n",
    .options = OPTIONS,
    .options_size = sizeof(struct sample_arguments),
    .defaults = &(const struct sample_arguments){.sampler.rate = DEFAULT_RATE,
                                                 .duration_us = DEFAULT_DURATION_US},
    .takes_output = true,
    .parse = check_arguments,
    .need = NEEDS_JVM,
    .run = take_samples,
    .result_size = sizeof(struct sample_result),
    .render = {[FORMAT_TEXT] = render_profile_text,
               [FORMAT_JSON] = render_profile_json,
               [FORMAT_FOLDED] = render_profile_folded,
               [FORMAT_HTML] = render_profile_html,
               [FORMAT_PPROF] = render_profile_pprof},
    .conclude = summarize,
    .clear = clear_result,
};

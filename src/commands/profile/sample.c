#include "base/thread_control.h"
#include "commands/framework/command.h"
#include "commands/io/output_file.h"
#include "commands/io/signals.h"
#include "commands/profile/sample_arguments.h"
#include "render/profile_formats.h"

/* Between stints nothing is traced, so we may print, or be suspended. */
#define STINT_US 250000
#define FEW_SAMPLES 20
/* In less time, even a busy thread may get no sample: the kernel reports CPU time in steps. */
#define TELLING_INTERVALS 5
#define TELLING_US 50000

static void show_progress(const struct profile_summary *summary, uint64_t duration_us) {
    char line[128];
    (void)snprintf(line, sizeof line, "Sampling: %.0f of %g s, %" PRIu64 " samples; Ctrl-C ends it",
                   (double)summary->duration_us / 1e6, (double)duration_us / 1e6, summary->taken);
    console_progress(line);
}

static bool gather(struct sampler *sampler, struct debuggee *debuggee,
                   const struct sample_arguments *arguments, struct error *error) {
    uint64_t end_us = monotonic_us() + arguments->duration_us;
    bool succeeded = true;
    if (arguments->duration_us > STINT_US)
        thread_filter_warn_unmatched(&arguments->filter);
    while (succeeded && !signals_cancelled() && monotonic_us() < end_us) {
        show_progress(sampler_summary(sampler), arguments->duration_us);
        succeeded = sampler_run(sampler, MIN(monotonic_us() + STINT_US, end_us), error);
        report_warnings(debuggee);
    }
    console_progress(NULL);
    return succeeded;
}

static void write_profile(struct writer *out, const struct profile *profile,
                          const struct sample_arguments *arguments) {
    if (arguments->format == PROFILE_TEXT)
        write_profile_text(out, profile, arguments->text);
    else if (arguments->format == PROFILE_FOLDED)
        write_profile_folded(out, profile, arguments->by_thread);
    else if (arguments->format == PROFILE_HTML)
        write_profile_html(out, profile, arguments->by_thread);
    else
        write_profile_pprof(out, profile);
}

static void show_summary(const struct profile *profile) {
    for (unsigned line = 0; line < SUMMARY_LINES; line++) {
        AUTO_WRITER struct writer text = {0};
        write_summary_line(&text, profile, line);
        console_note("%s", writer_string(&text));
    }
}

static void give_advice(const struct profile_summary *summary) {
    bool is_empty = !summary->taken && !summary->missed;
    uint64_t telling_us = MAX(TELLING_US, TELLING_INTERVALS * sample_interval_ns(summary) / 1000);
    if (is_empty && summary->duration_us < telling_us)
        console_note("Sampling ended after %.0f ms, too soon for a sample at %u Hz",
                     (double)summary->duration_us / 1e3, summary->rate);
    else if (is_empty && summary->mode == SAMPLE_CPU)
        console_note("The threads used no CPU time to speak of: --mode wall shows where they wait");
    if (summary->missed > FEW_SAMPLES + summary->taken / 10)
        console_warning(
            "many samples were missed, and count towards their threads' nearest stacks: "
            "take the shares of frames as rough");
}

static bool sample_into(struct output_file *file, struct sampler *sampler,
                        struct debuggee *debuggee, const struct sample_arguments *arguments) {
    struct error error = {0};
    bool ended_well = gather(sampler, debuggee, arguments, &error);
    /* Ctrl-C is a usual way to finish. Any other signal takes effect once the profile is written.
     */
    int ending = signals_take_ending();
    const struct profile *profile = sampler_finish(sampler);
    report_warnings(debuggee);
    if (!ended_well)
        console_warning("sampling ended early: %s", error.message);
    bool succeeded = thread_filter_all_matched(&arguments->filter) &&
                     (ended_well || error.code == ERROR_NO_TARGET);
    write_profile(output_file_writer(file), profile, arguments);
    succeeded &= output_file_close(file);
    if (file->path || arguments->format != PROFILE_TEXT)
        show_summary(profile);
    if (succeeded)
        give_advice(&profile->summary);
    console_flush();
    if (ending && ending != SIGINT)
        (void)raise(ending);
    return succeeded;
}

static bool sample(const struct sample_arguments *arguments) {
    struct output_file file;
    /* Otherwise, on a shared processor, we would run mostly when the target had just blocked. */
    prefer_prompt_wakeups();
    if (!output_file_open(&file, arguments->output, 0))
        return false;
    struct error error;
    struct debuggee *debuggee = target_open(&arguments->targets.list.items[0]);
    struct sampler *sampler =
        debuggee ? sampler_create(debuggee, &arguments->options, &error) : NULL;
    if (debuggee && !sampler)
        console_report(&error);
    bool succeeded = sampler && sample_into(&file, sampler, debuggee, arguments);
    if (!sampler)
        output_file_abandon(&file);
    sampler_destroy(sampler);
    debuggee_close(debuggee);
    return succeeded;
}

static enum status mode_sample(struct words arguments) {
    struct sample_arguments parsed;
    enum status status =
        sample_arguments_parse(&parsed, arguments) ? status_of(sample(&parsed)) : STATUS_USAGE;
    sample_arguments_deinit(&parsed);
    return status;
}

const struct command SAMPLE_MODE = {
    .name = "sample",
    .offered = AS_MODE,
    .operands = "PID [OPTION]...",
    .summary = "profile a JVM's Java and native code from outside it",
    .details =
        "  --duration T        how long to sample (default 10s); Ctrl-C ends it early\n"
        "  --rate HZ           samples a second, for each thread (default 100)\n"
        "  --mode cpu|wall     by the CPU time that threads use (the default), or all threads "
        "alike\n"
        "  --engine " SAMPLE_ENGINES HELP_GOES_ON
        "perf stops no thread, and is the default where the kernel allows it\n"
        "  --thread NAME|ID    only this thread; may be repeated\n"
        "  --format " PROFILE_FORMATS HELP_GOES_ON "text by default\n"
        "  -o, --output FILE   write there; .txt, .folded, .html or .pb.gz chooses the format\n"
        "  --top N             in text, the rows of each table\n"
        "  --idle              in the text of wall mode, also count threads that wait for work\n"
        "  --by-thread         in folded and html, put each thread's name at the root\n" PID_HELP
            READING_HELP,
    .mode_examples = "jhsdb-c sample 4242\n"
                     "jhsdb-c sample 4242 --duration 30 -o flames.html\n"
                     "jhsdb-c sample 4242 --mode wall --thread main -o wall.pb.gz\n",
    .legacy_mode = mode_sample,
};

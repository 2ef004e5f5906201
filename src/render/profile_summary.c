#include "render/profile_formats.h"

static void write_engine(struct writer *out, const struct profile_summary *summary) {
    write_format(out, "Engine: %s (%s)", summary->engine == ENGINE_PERF ? "perf" : "ptrace",
                 summary->engine_reason);
    if (summary->engine == ENGINE_PERF)
        write_format(out, "; %" PRIu64 " of the missed samples lost", summary->lost);
    if (!summary->stops)
        write_literal(out, "; no thread was stopped");
}

void write_summary_line(struct writer *out, const struct profile *profile, unsigned line) {
    const struct profile_summary *summary = &profile->summary;
    if (line == 0)
        write_format(out, "JVM %d (%s, %s): %s time for %.1f s at %u Hz", profile->jvm->pid,
                     profile->jvm->version, profile->jvm->arch,
                     summary->mode == SAMPLE_CPU ? "CPU" : "wall-clock",
                     (double)summary->duration_us / 1e6, summary->rate);
    else if (line == 1)
        write_format(out, "Samples: %" PRIu64 " taken, %" PRIu64 " incomplete, %" PRIu64 " missed",
                     summary->taken, summary->incomplete, summary->missed);
    else if (line == 2)
        write_format(out, "Threads stopped: %" PRIu64 " %s, %.2f ms in all, %.2f ms at most",
                     summary->stops, plural(summary->stops, "time", "times"),
                     (double)summary->stopped_us / 1e3, (double)summary->longest_stop_us / 1e3);
    else
        write_engine(out, summary);
}

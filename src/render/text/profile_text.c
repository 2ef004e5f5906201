#include "profile/ranking.h"
#include "render/names.h"
#include "render/profile_formats.h"

#define THREADS_SHOWN 10
#define METHODS_SHOWN 10
#define FRAMES_SHOWN 25
#define JVM_FRAMES_SHOWN 5 /* beside the application's */

enum table_kind { OF_THREADS, OF_JVM_THREADS, OF_METHODS, OF_FRAMES };

struct report {
    struct writer *out;
    struct profile_rankings rankings;
    size_t top;
};

static void write_heading(struct writer *out, const char *heading) {
    write_literal(out, "\n");
    write_style(out, STYLE_HEADING);
    write_literal(out, heading);
    write_style(out, STYLE_PLAIN);
    write_literal(out, "\n");
}

static double percent(uint64_t part, uint64_t whole) {
    return 100.0 * (double)part / (double)whole;
}

static void write_share(const struct report *report, uint64_t samples) {
    write_format(report->out, "%7.1f%% %9" PRIu64 "  ", percent(samples, report->rankings.samples),
                 samples);
}

static void write_kind(struct writer *out, enum profile_kind kind) {
    static const enum style STYLES[PROFILE_KIND_COUNT] = {
        STYLE_INTERPRETED, STYLE_COMPILED, STYLE_INLINED, STYLE_STUB,
        STYLE_NATIVE,      STYLE_NATIVE,   STYLE_ALERT};
    write_style(out, STYLES[kind]);
    write_format(out, "%-12s", profile_kind_name(kind));
    write_style(out, STYLE_PLAIN);
}

static void write_table(const struct report *report, const char *heading,
                        const struct ranking *ranking, enum table_kind kind, size_t usual) {
    struct writer *out = report->out;
    size_t shown = MIN(ranking->count, report->top ?: usual);
    if (!shown)
        return;
    write_heading(out, heading);
    for (const struct rank *rank = ranking->ranks; rank < ranking->ranks + shown; rank++) {
        write_share(report, rank->samples);
        if (kind == OF_JVM_THREADS)
            write_format(out, "%-12s", thread_role_name(rank->role));
        else if (kind != OF_THREADS)
            write_kind(out, rank->kind);
        if (kind == OF_METHODS && rank->callee)
            write_line(out, "%s (mostly in %s)", rank->name, rank->callee);
        else
            write_line(out, "%s", rank->name);
    }
    if (ranking->count > shown)
        write_line(out, "%20s(%zu more)", "", ranking->count - shown);
    if (ranking->passing)
        write_line(out, "%20s(left out: %zu that only %s a call on)", "", ranking->passing,
                   plural(ranking->passing, "passes", "pass"));
}

static void write_splits(const struct report *report) {
    const struct profile_rankings *rankings = &report->rankings;
    write_heading(report->out, "By role of the thread");
    for (enum thread_role role = 0; role < ROLE_COUNT; role++) {
        if (role == ROLE_UNKNOWN && !rankings->by_role[role])
            continue;
        write_share(report, rankings->by_role[role]);
        write_line(report->out, "%s", thread_role_name(role));
    }
    write_heading(report->out, "By kind of code");
    for (enum profile_kind kind = 0; kind < PROFILE_KIND_COUNT; kind++) {
        if (kind == PROFILE_INLINED || (kind == PROFILE_UNKNOWN && !rankings->by_kind[kind]))
            continue;
        write_share(report, rankings->by_kind[kind]);
        write_line(report->out, "%s", profile_kind_name(kind));
    }
}

static void write_tables(const struct report *report, enum sample_mode mode) {
    const struct thread_rankings *own = &report->rankings.application,
                                 *view = &report->rankings.view;
    write_table(report, "By application method: in it, and in the libraries and JDK that it calls",
                &own->methods, OF_METHODS, METHODS_SHOWN);
    write_splits(report);
    write_table(report, "By thread", &own->threads, OF_THREADS, THREADS_SHOWN);
    write_table(report,
                mode == SAMPLE_CPU ? "By self: in the frame itself"
                                   : "By self: in the innermost Java frame, running or waiting",
                &own->self, OF_FRAMES, FRAMES_SHOWN);
    write_table(report, "By total: in the frame and what it calls", &own->total, OF_FRAMES,
                FRAMES_SHOWN);
    size_t frames = own->threads.count ? JVM_FRAMES_SHOWN : FRAMES_SHOWN;
    write_table(report, "The JVM's own threads", &view->threads, OF_JVM_THREADS, THREADS_SHOWN);
    write_table(report, "Their frames, by self", &view->self, OF_FRAMES, frames);
    write_table(report, "Their frames, by total", &view->total, OF_FRAMES, frames);
}

void render_profile_text(struct writer *out, const void *result) {
    const struct profile_report *options = result;
    const struct profile *profile = options->profile;
    for (unsigned line = 0; line < SUMMARY_LINES; line++) {
        write_summary_line(out, profile, line);
        write_literal(out, "\n");
    }
    struct arena arena = {0};
    struct report report = {out, .top = options->top};
    const struct profile_rankings *rankings = &report.rankings;
    bool is_ranked = rank_profile(profile, hides_idle(options), &arena, &report.rankings);
    out->out_of_memory |= !is_ranked;
    if (is_ranked && rankings->idle_samples)
        write_line(out, "Left out: %" PRIu64 " %s (%.1f%%) of idle threads, which --idle shows",
                   rankings->idle_samples, plural(rankings->idle_samples, "sample", "samples"),
                   percent(rankings->idle_samples, rankings->idle_samples + rankings->samples));
    if (is_ranked && rankings->samples)
        write_tables(&report, profile->summary.mode);
    arena_clear(&arena);
}

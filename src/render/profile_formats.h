/* The formats of a profile. Each marks the writer if memory runs out. */
#pragma once

#include "base/writer.h"
#include "profile/profile.h"

#define SUMMARY_LINES 4

/* What was sampled, what became of the samples, their cost to the target, and the engine. */
void write_summary_line(struct writer *out, const struct profile *profile, unsigned line);

struct profile_report {
    const struct profile *profile;
    uint64_t top;    /* the rows of each table; 0 for the usual number in text, and all in JSON */
    bool shows_idle; /* in the tables of wall mode */
    bool by_thread;  /* puts each thread's name at the root of folded stacks and flame graphs */
};

static inline bool hides_idle(const struct profile_report *report) {
    return report->profile->summary.mode == SAMPLE_WALL && !report->shows_idle;
}

/* Each takes a struct profile_report, with the detail that is named beside it. */
void render_profile_text(struct writer *out, const void *result);   /* kinds */
void render_profile_json(struct writer *out, const void *result);   /* kinds */
void render_profile_folded(struct writer *out, const void *result); /* names */
void render_profile_html(struct writer *out, const void *result);   /* kinds */
void render_profile_pprof(struct writer *out, const void *result);  /* lines */

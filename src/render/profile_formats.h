/* The formats of a profile. Each marks the writer if memory runs out. */
#pragma once

#include "base/writer.h"
#include "profile/profile.h"

#define SUMMARY_LINES 4

/* What was sampled, what became of the samples, their cost to the target, and the engine. */
void write_summary_line(struct writer *out, const struct profile *profile, unsigned line);

struct profile_text_options {
    uint64_t top;    /* the rows of each table; 0 for the usual number */
    bool shows_idle; /* in wall mode */
};

/* These need the detail that is named beside them. */
void write_profile_text(struct writer *out, const struct profile *profile,
                        struct profile_text_options options);                /* kinds */
void write_profile_pprof(struct writer *out, const struct profile *profile); /* lines */

/* `by_thread` puts each thread's name at the root. */
void write_profile_folded(struct writer *out, const struct profile *profile,
                          bool by_thread); /* names */
void write_profile_html(struct writer *out, const struct profile *profile,
                        bool by_thread); /* kinds */

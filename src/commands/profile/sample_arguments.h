/* The command line of `sample`. */
#pragma once

#include "commands/framework/targets.h"
#include "commands/threads/thread_filter.h"
#include "profile/sampler.h"
#include "render/profile_formats.h"

enum profile_format { PROFILE_TEXT, PROFILE_FOLDED, PROFILE_HTML, PROFILE_PPROF };
#define PROFILE_FORMATS "text|folded|html|pprof"
#define SAMPLE_ENGINES "auto|perf|ptrace" /* in the order of enum sample_engine */

struct sample_arguments {
    struct targets targets;
    struct thread_filter filter;
    struct sample_options options;
    uint64_t duration_us;
    enum profile_format format;
    struct profile_text_options text;
    bool has_format, by_thread;
    const char *output; /* may be NULL */
};

/* Reports its own errors. Call sample_arguments_deinit even then. */
bool sample_arguments_parse(struct sample_arguments *arguments, struct words words);
void sample_arguments_deinit(struct sample_arguments *arguments);

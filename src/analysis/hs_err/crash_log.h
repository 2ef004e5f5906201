/* A crash as its hs_err file alone tells it. This is the folder's entry point. */
#pragma once

#include "analysis/hs_err/libraries.h"
#include "analysis/locks/diagnosis.h"

/* Of a longer log, only the end is searched. */
#define MAX_CRASH_LOG (64 * MIB)

struct crash_log {
    struct hs_err report;
    struct libraries libraries;
    struct warnings warnings;
    /* The thread that crashed, and a diagnosis with the one finding. */
    struct dump dump;
    struct arena arena;
};

/*
 * Reads the last report in a file. NULL with no error set if there is none, as in a core. The
 * strings of `options` must outlive it.
 */
struct crash_log *crash_log_open(const struct seekable_input *input,
                                 const struct debuggee_options *options, struct error *error);

/* Accepts NULL. */
void crash_log_close(struct crash_log *log);

/* What the files behind jhsdb/jhsdb.h share. */
#pragma once

#include "analysis/report/findings.h"
#include "base/address_map.h"
#include "jhsdb/jhsdb.h"
#include "session/debuggee.h"

/* One case of a switch from the engine's enums, which may change, to the public ones. */
#define PUBLISHED(code)                                                                            \
    case code:                                                                                     \
        return JHSDB_##code

/* Gives the caller a copy of `error`, if it wants one. Returns NULL. */
void *fail_with(const struct error *error, jhsdb_error **given);
void *fail_without_memory(jhsdb_error **given);
void *fail_for_null(const char *parameter, jhsdb_error **given);

/*
 * Until the end of the scope, the host cannot break into the engine. A cancelled thread would leave
 * the JVM stopped. A handler that reaps children would collect our stops, and with them any signal
 * that a stop has intercepted.
 */
#define UNINTERRUPTED                                                                              \
    __attribute__((cleanup(allow_interruptions), unused)) const struct interruptions deferred =    \
        defer_interruptions()

struct interruptions {
    sigset_t mask;
    int cancel_state;
};

struct interruptions defer_interruptions(void);
void allow_interruptions(const struct interruptions *deferred);

/* The engine's results end with its next request, so the caller gets copies. */
struct copier {
    struct arena arena;
    struct address_map sites; /* those copied so far, by the original's address */
    bool out_of_memory;
};

/* These return NULL without memory, and note that in the copier. */
void *copier_array(struct copier *copier, size_t count, size_t size);
const char *copy_text(struct copier *copier, const char *text); /* which may be NULL */
/* Java's names may hold a NUL, which valid UTF-8 in a C string cannot. */
const char *copy_name(struct copier *copier, const char *name);
const struct site *copy_site(struct copier *copier, const struct site *site);

/* Keeps only the copies. Returns whether all were made. */
bool copier_finish(struct copier *copier);
void copier_clear(struct copier *copier);

struct jhsdb_target {
    struct debuggee *debuggee;
    struct copier copier;
};

struct jhsdb_frame {
    const struct site *site; /* only its kind, line and strings are set */
    uint64_t pc;
    bool guessed, approximate;
};

struct jhsdb_finding {
    enum finding_kind kind;
    enum severity severity;
    const char *summary, *next;
    text_list threads, evidence;
};

jhsdb_finding copy_finding(struct copier *copier, const struct finding *finding);

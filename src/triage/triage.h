/* Every analysis of one JVM, as one report with the causes first. */
#pragma once

#include "analysis/native_memory/memory_report.h"
#include "analysis/retention/retention_report.h"
#include "analysis/threads/changes.h"
#include "analysis/vitals/health.h"
#include "profile/profile.h"

struct thread_counts {
    size_t all, java;
    size_t by_state[JAVA_TERMINATED + 1]; /* of the Java threads */
};

struct triage {
    struct findings findings;
    struct checklist checklist;
    const char *target; /* as a command names it: "4242" or "--core FILE" */
    const struct jvm_summary *jvm;
    uint64_t pause_us; /* of all its stops together */

    /* The latest, with its diagnosis. It is the debuggee's, and NULL if the JVM has ended. */
    const struct dump *dump;
    struct thread_counts threads;
    struct changes changes; /* it has no dumps unless the JVM runs */

    /* Each is NULL if the checklist says why. */
    struct health *health;
    struct memory_report *memory;
    struct profile *profile;
    const struct retention_report *heap;

    struct arena arena;
};

struct triage_request {
    const char *core_path; /* NULL for a process */
    bool heap;             /* else only a JVM that died of a full heap has it analysed */
    /* Optional. The report must last as long as the triage. NULL if there is none. */
    const struct retention_report *(*analyse_heap)(void *context);
    void *context;
};

/*
 * Fills in a zeroed triage, which must then stay where it is. A JVM that runs is watched for two
 * seconds, and stopped briefly four times. Clear it even if this fails, and before the debuggee is
 * closed.
 */
bool triage_jvm(struct debuggee *debuggee, const struct triage_request *request,
                struct triage *triage, struct error *error);

/* The same for the dump of an hs_err file. */
bool triage_crash_log(const struct dump *dump, const char *path, struct triage *triage,
                      struct error *error);

void triage_clear(struct triage *triage);

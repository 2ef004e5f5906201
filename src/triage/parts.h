/* What the steps of a triage share. */
#pragma once

#include "target/process/procfs.h"
#include "triage/triage.h"

#define DUMPS 3
#define HOT_THREADS "hot threads" /* as the checklist has it */

/* The findings of a series of dumps. A zeroed one has seen none. */
struct hang_watch {
    struct findings dumps[DUMPS];
    size_t count;
    void *threads; /* a tree, by name */
    struct arena arena;
    bool is_stopped; /* or frozen, so that all dumps are of one instant */
    bool out_of_memory;
};

void hang_watch_add(struct hang_watch *watch, const struct findings *findings);

/* Adds the findings of the latest dump, judged by the others, and those that have passed. */
void report_hangs(struct hang_watch *watch, struct triage *triage);

void hang_watch_clear(struct hang_watch *watch);

/* A thread that had used a processor when the sampling began. */
struct runner {
    const char *name;
    int nid;
    struct schedule before;
    double wanted; /* the share of the time for which it had a processor, or waited for one */
};

typedef ARENA_LIST(struct runner) runner_list;

/* Takes the triage's profile, until that time. It fails only if it is cancelled. */
bool sample_threads(struct debuggee *debuggee, uint64_t until_us, struct triage *triage,
                    runner_list *runners, struct error *error);

void report_hot_threads(struct triage *triage, runner_list runners);

/* Ends its `next` with that sentence, unless it names a command already. */
void add_command(struct triage *triage, struct finding *finding, const char *sentence);

/* Ranks the findings, and gives each the command to run next. */
void rank_causes(struct triage *triage);

/* In quotes if a shell would otherwise change it. */
const char *shell_word(struct arena *arena, const char *text);

/* What the steps that fill in a memory report share. The JVM may run during all of them. */
#pragma once

#include "analysis/native_memory/memory_report.h"
#include "session/inspection.h"
#include "target/residency.h"

struct claim {
    struct range range;
    enum part_kind kind;
    const char *name;
    bool is_counted; /* its row says how many there are */
};

struct thread_note {
    uint64_t id; /* in the JVM's own PID namespace */
    const char *pattern;
    struct range stack;  /* as the VM knows it; may be empty */
    uint64_t sp, record; /* these may be 0 */
    bool is_claimed;
};

struct survey {
    struct memory_report *report;
    struct arena *arena; /* the report's */
    struct target *target;
    struct residency residency;
    struct inspection inspection;           /* one that only reads */
    ARENA_LIST(struct thread_note) threads; /* sorted */
    ARRAY_OF(struct claim) claims;
    /* Of the resident bytes that were claimed as PART_MALLOC_USED, those that are free instead. */
    uint64_t malloc_free;
    /* Some of the VM's or malloc's memory was not found, so what is left cannot be called other. */
    bool has_missed_some;
    uint64_t class_space_committed, class_space_limit;
    bool out_of_memory;
};

/*
 * Says what a range is. Where claims overlap, the earlier one wins. The resident bytes of claims
 * with the same kind and name are shown as one row. The name must last, and may be NULL.
 */
void survey_claim(struct survey *survey, struct range range, enum part_kind kind, const char *name);

/* Adds to the report's `gaps`. */
void survey_note_gap(struct survey *survey, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Stops the JVM as a list of its threads does, so it comes before the inspection is begun. */
bool note_threads(struct survey *survey, struct debuggee *debuggee, struct error *error);

void claim_vm_memory(struct survey *survey);
void claim_thread_stacks(struct survey *survey);
void claim_malloc(struct survey *survey);

/* Turns the claims into the report's parts. What is not claimed goes by its mapping. */
void survey_add_up(struct survey *survey);

/* The findings about threads, the cgroup and the VM's own limits. */
void find_memory_limits(struct survey *survey);

/* What the steps that fill in a memory report share. The JVM may run during all of them. */
#pragma once

#include "analysis/native_memory/memory_report.h"
#include "session/inspection.h"
#include "target/residency.h"

struct claim {
    struct range range;
    enum part_kind kind;
    const char *name;
};

struct survey {
    const struct memory_request *request;
    struct memory_report *report;
    struct arena *arena; /* the report's */
    struct target *target;
    struct residency residency;
    struct inspection inspection; /* one that only reads */
    ARRAY_OF(struct claim) claims;
    /* Of the resident bytes that were claimed as PART_MALLOC_USED, those that are free instead. */
    uint64_t malloc_free;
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

/* Turns the claims into the report's parts. */
void survey_add_up(struct survey *survey);

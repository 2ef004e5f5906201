/*
 * Which pages of a target take up memory. Finding that out touches none of them.
 *
 * A core has no such record. There, the pages count that the file holds: those outside its holes if
 * it is sparse, and else those that are not all zeros. A snapshot has too little of its pages.
 */
#pragma once

#include "target/memory.h"
#include "target/target.h"

struct mapping_usage {
    struct mapping mapping;
    uint64_t resident, swapped;
    bool is_shared;   /* some resident page is also mapped elsewhere */
    uint64_t huge;    /* of the resident bytes, those in huge pages */
    uint64_t *pages;  /* a bit for each resident page; NULL if all are or none is */
    uint64_t counted; /* the bytes that those bits stand for, which were read a moment later */
};

struct residency {
    ARRAY_OF(struct mapping_usage) mappings; /* sorted */
    uint64_t page_size;
    bool is_of_file;            /* and so not the kernel's account */
    bool is_by_holes;           /* of that file */
    const struct range *wanted; /* see residency_read_within; NULL for everything */
    size_t wanted_count;
    struct arena arena;
};

/* The process may run meanwhile. Clear it even if this fails. Threads may then share it. */
bool residency_read(struct target *target, struct residency *residency, struct error *error);

/* Quicker, but it then answers only for these ranges, which are sorted and disjoint. */
bool residency_read_within(struct target *target, const struct range *ranges, size_t count,
                           struct residency *residency, struct error *error);

void residency_clear(struct residency *residency);
#define AUTO_RESIDENCY __attribute__((cleanup(residency_clear)))

const struct mapping_usage *mapping_usage_at(const struct residency *residency, uint64_t address);

/* Reading any other page of a process would fault it in. */
bool is_resident(const struct residency *residency, uint64_t address);

/* How many bytes of the range lie in resident pages. */
uint64_t resident_bytes(const struct residency *residency, struct range range);

/* The first run of resident bytes in the range; empty if there is none. */
struct range first_resident_run(const struct residency *residency, struct range range);

/* Reads aligned words of writable memory for as long as it is resident, and returns how many. */
size_t read_resident_words(const struct residency *residency, struct memory *memory,
                           uint64_t address, uint64_t *words, size_t count);

/* No file backs it, whatever the kernel calls it. */
bool is_anonymous(const struct mapping *mapping);

/* Whether it is one or more whole pages, and no file is mapped at either end. */
bool is_anonymous_range(const struct residency *residency, struct range range);

/*
 * The scattered bytes that a job will need. A dry run notes them while the target runs, and they
 * are then read in a few vectored calls while it stands. A page cache would take a system call and
 * 4 KiB for each structure of a hundred bytes.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/address_map.h"
#include "target/target.h"

/* An excerpt lies in one aligned block, and goes from the first to the last byte that was noted. */
#define EXCERPT_BLOCK_BYTES KIB

/* A zeroed one is empty. Excerpts are numbered from 1, in the order in which they were noted. */
struct excerpts {
    ARRAY_OF(struct span) spans;
    struct address_map by_block; /* their numbers */
    uint32_t recent[256];        /* the same, by the low bits of the block */
    size_t furthest;             /* in the run of numbers that is being asked for */
    size_t size;                 /* of them all */
    uint8_t *bytes;
    uint32_t *order; /* for each batch, the indices within it by ascending address */

    /* While they are being read */
    struct target *target;
    _Atomic uint8_t *batch_states;
    atomic_size_t next_batch;
    pthread_t helper;
    bool has_helper;
};

/*
 * Of bytes in one block. Returns all that need not be noted there again. Past a limit, or without
 * memory, they are left out.
 */
struct range excerpts_note(struct excerpts *excerpts, uint64_t address, size_t size);

/* Ends the noting, and takes the page faults that reading them would. */
void excerpts_allocate(struct excerpts *excerpts);

/* Between these, another thread reads them ahead of their use. The pair may be repeated. */
void excerpts_begin_reading(struct excerpts *excerpts, struct target *target);
void excerpts_end_reading(struct excerpts *excerpts);

/* The one in the block of that address, as read since the beginning. Or NULL. */
const struct span *excerpt_near(struct excerpts *excerpts, uint64_t address);

void excerpts_clear(struct excerpts *excerpts);

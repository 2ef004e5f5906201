/* A page cache over a target. It sizes itself, and evicts any page that is not pinned. */
#pragma once

#include "target/memory_excerpts.h"

/* Bytes that were read lately: a page, or an excerpt. */
struct memory_window {
    uint64_t address;
    size_t size;
    const uint8_t *bytes;
};

struct page_pool {
    struct address_map by_address; /* indices in `pages`, from 1 */
    ARRAY_OF(struct span) pages;   /* those from `count` on only have a buffer to reuse */
    size_t count;
};

/* Set `target`, and zero the rest. */
struct memory {
    struct target *target;
    bool pins;       /* the pages that are read meanwhile keep their bytes */
    bool is_scanned; /* in a few passes over more than is worth keeping, so it does not grow */
    bool borrows;    /* see memory_borrow */
    struct page_pool pinned, passing;
    unsigned doublings; /* of the room for passing pages */
    size_t rereads;     /* of evicted pages, since that room was last full */
    uint32_t *evicted;  /* the numbers of some of them */
    struct arena arena;
    struct excerpts *noted;           /* while reads are noted */
    struct excerpts *excerpts;        /* in use */
    struct memory_window recent[256]; /* by the low bits of the block's number */
};

#define AUTO_MEMORY __attribute__((cleanup(memory_deinit)))
void memory_deinit(struct memory *memory);

/*
 * Reads every pinned page again, in a few system calls, and evicts the rest. Decoding something
 * once while the target runs therefore makes it quick to capture during a stop.
 */
void memory_reread(struct memory *memory);

/* Notes in `noted` whatever is read from now on. NULL ends that. */
void memory_note_reads(struct memory *memory, struct excerpts *noted);

/*
 * Answers from them until the cache is read again, or this is called with NULL. The target must
 * stand still meanwhile.
 */
void memory_use_excerpts(struct memory *memory, struct excerpts *excerpts);

/* While it does, it reads in an attached memory_copy's own pages, which must last until then. */
void memory_borrow(struct memory *memory, bool borrows);

/* Reads all `size` bytes or fails. */
bool memory_read(struct memory *memory, uint64_t address, void *buffer, size_t size);

/* 0 if unreadable. For pointers, where null is refused anyway. */
uint64_t memory_pointer(struct memory *memory, uint64_t address);

/* The same, without keeping its page: for a long list in a target that stands still. */
uint64_t memory_pointer_once(struct memory *memory, uint64_t address);

/* Reads a C string of fewer than `size` bytes. */
bool memory_string(struct memory *memory, uint64_t address, char *buffer, size_t size);

struct reader memory_reader(struct memory *memory);

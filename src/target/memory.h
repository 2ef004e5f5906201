/* A page cache over a target. Once read, a page keeps its bytes until it is refreshed. */
#pragma once

#include "target/memory_excerpts.h"

/* Bytes that were read lately: a page, or an excerpt. */
struct memory_window {
    uint64_t address;
    size_t size;
    const uint8_t *bytes;
};

struct memory {
    struct target *target;
    struct address_map by_address; /* indices in `pages`, from 1 */
    ARRAY_OF(struct span) pages;   /* those from `page_count` on only have a buffer to reuse */
    size_t page_count;
    struct span *overflow; /* the latest pages for which those had no room */
    struct arena arena;
    struct excerpts *noted;           /* during a rehearsal */
    struct excerpts *excerpts;        /* in use */
    struct memory_window recent[256]; /* by the low bits of the block's number */
};

void memory_init(struct memory *memory, struct target *target);

/* Empties the cache, which is also all the clean-up that it needs. */
void memory_forget(struct memory *memory);

/*
 * Reads every cached page again, in a few system calls. Decoding something once while the target
 * runs therefore makes it quick to capture during a stop.
 */
void memory_refresh(struct memory *memory);

/* Empties it if it is half full. For long scans, where no page needs to keep its bytes. */
void memory_make_room(struct memory *memory);

/* The same, but far sooner. For scans in ascending order, which never return to a page. */
void memory_pass_on(struct memory *memory);

/* Notes in `noted` whatever is read from now on. NULL ends that. */
void memory_rehearse(struct memory *memory, struct excerpts *noted);

/*
 * Answers from them until the cache is emptied or refreshed, or this is called with
 * NULL. Making room does not drop them. The target must stand still meanwhile.
 */
void memory_use_excerpts(struct memory *memory, struct excerpts *excerpts);

/* Reads all `size` bytes or fails. */
bool memory_read(struct memory *memory, uint64_t address, void *buffer, size_t size);

/* 0 if unreadable. For pointers, where null is refused anyway. */
uint64_t memory_pointer(struct memory *memory, uint64_t address);

/* The same, without keeping its page: for a long list in a target that stands still. */
uint64_t memory_pointer_once(struct memory *memory, uint64_t address);

/* Reads a C string of fewer than `size` bytes. */
bool memory_string(struct memory *memory, uint64_t address, char *buffer, size_t size);

struct reader memory_reader(struct memory *memory);

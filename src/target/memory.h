/* A page cache over a target. Once read, a page keeps its bytes until it is refreshed. */
#pragma once

#include "base/address_map.h"
#include "target/target.h"

struct memory {
    struct target *target;
    struct address_map by_address;
    ARRAY_OF(struct span) pages;
    struct arena arena;
    const struct cached_page *recent[1024]; /* by the low bits of the page number */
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

/* Reads all `size` bytes or fails. */
bool memory_read(struct memory *memory, uint64_t address, void *buffer, size_t size);

/* 0 if unreadable. For pointers, where null is refused anyway. */
uint64_t memory_pointer(struct memory *memory, uint64_t address);

/* Reads a C string of fewer than `size` bytes. */
bool memory_string(struct memory *memory, uint64_t address, char *buffer, size_t size);

struct reader memory_reader(struct memory *memory);

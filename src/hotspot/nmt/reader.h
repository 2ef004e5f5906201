/*
 * What the readers of this folder share. vmStructs describes none of these structures, so they are
 * found by libjvm's symbols, and laid out by the sizes of those.
 */
#pragma once

#include "hotspot/nmt/nmt.h"

#define NMT_MAX_BYTES (1ULL << 56)
#define NMT_MAX_NODES 4000000 /* in one list, tree or table */

struct nmt_reader {
    struct view *view;
    struct memory memory; /* its own, so that it can read again what was changing */
    struct arena *arena;
    struct nmt *nmt;
    uint64_t counter_size, mmap_size; /* of MemoryCounter and VirtualMemory */
    uint64_t stack_size;              /* of NativeCallStack, which once ended with a hash */
    uint64_t mmap_summary;
    bool failed; /* some read has */
};

/* Empty if libjvm has no such symbol. */
struct range nmt_symbol(const struct nmt_reader *reader, const char *linker_name);

/* These give zeros, and set `failed`, if they cannot read. */
uint64_t nmt_word(struct nmt_reader *reader, uint64_t address);
uint32_t nmt_int(struct nmt_reader *reader, uint64_t address);
struct nmt_counter nmt_counter_at(struct nmt_reader *reader, uint64_t address);
struct nmt_mmap nmt_mmap_at(struct nmt_reader *reader, uint64_t address);
struct nmt_stack nmt_stack_at(struct nmt_reader *reader, uint64_t address);
struct nmt_category *nmt_category_at(struct nmt_reader *reader, uint64_t address);

/* Forgets what was read, and that any of it failed. */
void nmt_reader_refresh(struct nmt_reader *reader);

static inline uint64_t distance_between(uint64_t a, uint64_t b) {
    return a > b ? a - b : b - a;
}

/* Each step fills in its part of `nmt`. One that fails a check leaves nothing, and may be repeated.
 */
bool nmt_read_dialect(struct nmt_reader *reader);
bool nmt_read_classes(struct nmt_reader *reader);
bool nmt_read_metaspace(struct nmt_reader *reader);
bool nmt_read_archives(struct nmt_reader *reader);
bool nmt_read_malloc_sites(struct nmt_reader *reader);
bool nmt_read_regions(struct nmt_reader *reader);
bool nmt_read_files(struct nmt_reader *reader);

/* From JDK 26, the regions are in a tree, to which that variable leads. */
bool nmt_read_region_tree(struct nmt_reader *reader, uint64_t variable, nmt_regions *regions);

#define REGION_TREE_SYMBOL "_ZN20VirtualMemoryTracker8Instance8_trackerE"

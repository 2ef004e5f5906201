/* ZGC's coloured pointers, which go stale when their object moves until someone loads them. */
#pragma once

#include "hotspot/view.h"

#define ZGC_GRANULE (2 * MIB)

/* The object's address now, or 0 if that cannot be told. */
uint64_t zgc_resolve(struct view *view, uint64_t coloured);

/* A hash table from an object's index in its page to its new offset (zForwardingEntry.hpp). */
struct zgc_moves {
    uint64_t entries, length, empty;
    uint64_t page, offset_mask;
    unsigned index_shift, to_shift, from_shift;
    const uint8_t *bytes; /* optional: the entries, so that the view is not used */
};

/*
 * zgc_resolve in two steps. The first gives the address before any move, or 0. Its moves serve for
 * every pointer of that colour into that granule.
 */
uint64_t zgc_find_moves(struct view *view, uint64_t coloured, struct zgc_moves *moves);
uint64_t zgc_moved_address(struct view *view, const struct zgc_moves *moves, uint64_t address);

/* The bits of a generational pointer that decide which moves apply to it. */
#define ZGC_DECIDING_BITS 0xf030

/* Of generational ZGC: the address as it was when the pointer was written, or 0. */
uint64_t zgc_uncolour(const struct zgc_layout *zgc, uint64_t coloured);

/* If there are none, every pointer into the granule of that address is still valid. */
bool zgc_has_moves_from(struct view *view, uint64_t address);

/* Where the object has been copied to, if its page is known not to be reused; else `address`. */
uint64_t zgc_newest_copy(struct view *view, uint64_t address);

/*
 * With no page to spare, ZGC relocates a page in place (zRelocate.cpp). Until that is done, the
 * objects that have yet to move lie above its top.
 */
bool zgc_is_compacting(struct view *view, uint64_t address);

/* Whether objects are leaving its page, or are about to. Needs `forwarding_users`. */
bool zgc_is_relocating(struct view *view, uint64_t address);

/* A pointer has it if these bits match, and holds an address from `shift` up. */
struct zgc_colour {
    uint64_t mask, bits;
    unsigned shift;
};

/* The colour of pointers that need no forwarding. */
struct zgc_colour zgc_good_colour(struct view *view);

/* The colour of a stack that has not run since objects moved (zStackWatermark.cpp); else zeros. */
struct zgc_colour zgc_stale_colour(struct view *view, const struct java_thread *thread);

/* Generational ZGC has plain addresses in stacks and code. They go stale (zUncoloredRoot.hpp). */
bool zgc_is_uncoloured(struct view *view, uint64_t word);

#define MAX_ZGC_MEANINGS 3

/*
 * Where the object of a plain address may be now. Nothing says whether the address is from before
 * each generation's last relocation, and its old page may have been reused. There is at least one.
 */
size_t zgc_meanings(struct view *view, uint64_t address, uint64_t meanings[MAX_ZGC_MEANINGS]);

/* The good colour, read past the cache. */
uint64_t zgc_colour_now(struct view *view);

/* All the addresses that objects may have now. */
struct range zgc_good_view(struct view *view);

/* All the addresses that objects may have at any time. */
struct range zgc_all_views(struct view *view);

/* The VM's record of the page that holds `address`, or 0. */
uint64_t zgc_page_at(struct view *view, uint64_t address);

/* The granule of the heap that holds `address`; empty if it is not in a page of the heap. */
struct range zgc_granule_at(struct view *view, uint64_t address);

/* Gives the memory by which stale pointers are resolved: parts of tables, and their records. */
void zgc_visit_forwarding(struct view *view, void (*visit)(void *context, struct range range),
                          void *context);

/* The ZForwardingTable of generation 0 or 1; 0 if it is not known. */
uint64_t zgc_forwarding_table(struct view *view, unsigned generation);

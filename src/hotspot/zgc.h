/* ZGC's coloured pointers, which go stale when their object moves until someone loads them. */
#pragma once

#include "hotspot/jvm.h"

/* The object's address now, or 0 if that cannot be told. */
uint64_t zgc_resolve(struct jvm *jvm, uint64_t coloured);

/* Generational ZGC keeps plain addresses in stacks and in code. They go stale too. */
bool zgc_is_uncoloured(struct jvm *jvm, uint64_t word);

/* Where the object that was at a plain address has gone, if the last relocation moved one. */
uint64_t zgc_moved_to(struct jvm *jvm, uint64_t address);

/* Whether nothing new can be at a plain address: its page is being emptied, or is unused there. */
bool zgc_is_vacated(struct jvm *jvm, uint64_t address);

/* The good colour, read past the cache. */
uint64_t zgc_colour_now(struct jvm *jvm);

/* The granule of the heap that holds `address`; empty if it is not in a page of the heap. */
struct range zgc_granule_at(struct jvm *jvm, uint64_t address);

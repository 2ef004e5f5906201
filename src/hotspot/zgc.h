/* ZGC's coloured pointers, which go stale when their object moves until someone loads them. */
#pragma once

#include "hotspot/jvm.h"

/* The object's address now, or 0 if that cannot be told. */
uint64_t zgc_resolve(struct jvm *jvm, uint64_t coloured);

/* The granule of the heap that holds `address`; empty if it is not in a page of the heap. */
struct range zgc_granule_at(struct jvm *jvm, uint64_t address);

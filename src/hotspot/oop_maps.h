/* What a blob's frame holds during a call, according to the maps that the collector uses. */
#pragma once

#include "hotspot/code_cache.h"

/* Where a stub that has called out at `pc` keeps its caller's register, as an offset from sp. */
bool oop_map_saved_register(struct jvm *jvm, const struct blob *blob, uint64_t pc, uint64_t name,
                            uint64_t *offset);

/* The offsets from sp of its references, ascending. Returns how many, or SIZE_MAX if unknown. */
size_t oop_map_references(struct jvm *jvm, const struct blob *blob, uint64_t pc, uint64_t *offsets,
                          size_t capacity);

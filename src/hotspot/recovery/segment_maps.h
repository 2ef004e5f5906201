/* A code heap's segment map is a small mapping, which may lie far beyond the code, and be lost. */
#pragma once

#include "hotspot/view.h"

/*
 * If the core has lost it, writes it anew from the lengths of the blocks, and returns its size in
 * words. Otherwise 0. Free `*map`.
 */
size_t rebuild_segment_map(struct view *view, const struct code_heap *heap, uint64_t **map);

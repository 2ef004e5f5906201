/* libjvm's variables, for what has no name once the library is stripped. */
#pragma once

#include "hotspot/view.h"

/* Those that start as zero. */
struct range libjvm_bss(const struct view *view);

/* A copy of those, as far as they can be read. Free `buffer`. */
struct span libjvm_data_read(struct view *view);

static inline bool lies_in_libjvm(const struct view *view, uint64_t address) {
    return view->jvm->libjvm && range_contains(view->jvm->libjvm->range, address);
}

/* What the parts of a comparison with a baseline share. */
#pragma once

#include "analysis/retention/retention.h"

#define LEAST_TELLING MIB

struct comparison {
    struct retention *retention;
    struct retention_report *report;
    const struct heap_baseline *baseline;
    struct heap_parts classes;
    bool has_other_sizes; /* objects are laid out in another way, so only their number tells */
    bool is_doubtful;     /* whatever has grown is then only a note */
    bool has_failed;
};

/* Its `bytes` are 0 unless it has grown. */
struct growth_row compare_part(const struct comparison *comparison, const struct heap_part *now,
                               bool is_path);

/* It also has each suspect say whether it has grown. */
bool add_growth_findings(const struct comparison *comparison);

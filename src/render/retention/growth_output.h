/* The comparison with a baseline, within the output of `heap`. These write nothing without one. */
#pragma once

#include "analysis/retention/retention_report.h"
#include "render/json/json.h"

void write_growth(struct writer *out, const struct retention_report *report);
void json_growth(yajl_gen json, const struct retention_report *report);

/* What a later comparison needs. --top does not cut it. */
void json_stable_paths(yajl_gen json, const struct heap_parts *paths);

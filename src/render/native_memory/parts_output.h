/* The totals, the parts and the growth of a memory report. */
#pragma once

#include "analysis/native_memory/memory_report.h"
#include "render/json/json.h"

extern const char *const PART_TITLES[PART_KIND_COUNT];

void write_memory_parts(struct writer *out, const struct memory_report *report);
void write_memory_growth(struct writer *out, const struct memory_report *report);

void json_memory_totals(yajl_gen json, const struct memory_report *report);
void json_memory_parts(yajl_gen json, const struct memory_report *report);
void json_memory_growth(yajl_gen json, const struct memory_report *report);

/* malloc's section of a memory report. */
#pragma once

#include "analysis/malloc/malloc_report.h"
#include "render/json/json.h"

void write_malloc(struct writer *out, const struct malloc_report *report);
void json_malloc(yajl_gen json, const struct malloc_report *report);

#pragma once

#include "render/json/json.h"

struct retention_report;

/* Members of an open object. */
void json_heap_totals(yajl_gen json, const struct retention_report *report);
void json_dominators(yajl_gen json, const struct retention_report *report);

/* Of a struct retention_report, and of a struct retained_report. */
void render_retention_json(struct writer *out, const void *result);
void render_retained_json(struct writer *out, const void *result);

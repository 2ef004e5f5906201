#pragma once

#include "base/writer.h"

/* Of a struct retention_report, and of a struct retained_report. */
void render_retention_json(struct writer *out, const void *result);
void render_retained_json(struct writer *out, const void *result);

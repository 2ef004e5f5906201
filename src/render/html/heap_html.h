#pragma once

#include "base/writer.h"

/* Of a struct retention_report. */
void render_retention_html(struct writer *out, const void *result);

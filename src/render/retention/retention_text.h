#pragma once

#include "base/writer.h"

/* Of a struct retention_report. */
void render_retention_text(struct writer *out, const void *result);

/* Of a struct retained_report: the whole of it, and its tree alone. */
void render_retained_text(struct writer *out, const void *result);
void render_dominators_text(struct writer *out, const void *result);

/* For the parts of those. */
void write_table_heading(struct writer *out, const char *text);
void write_more_rows(struct writer *out, size_t count, size_t top);

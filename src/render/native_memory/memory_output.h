/* A `struct memory_report`. */
#pragma once

#include "base/writer.h"

void render_memory_report_text(struct writer *out, const void *result);
void render_memory_report_json(struct writer *out, const void *result);

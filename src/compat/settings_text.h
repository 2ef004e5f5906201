/* Flags, properties and performance counters, as jhsdb prints them. */
#pragma once

#include "base/writer.h"

void render_flags_text(struct writer *out, const void *result);      /* struct flag_values */
void render_properties_text(struct writer *out, const void *result); /* struct properties */
void render_settings_text(struct writer *out, const void *result);   /* struct vm_settings */
void render_counters_text(struct writer *out, const void *result);   /* struct perf_counters */

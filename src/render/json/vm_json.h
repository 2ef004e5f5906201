/* Which JVMs there are, and what one says of itself: its types, flags, properties and counters. */
#pragma once

#include "base/writer.h"

void render_entries_json(struct writer *out, const void *result);    /* struct catalog_entries */
void render_flags_json(struct writer *out, const void *result);      /* struct flag_values */
void render_properties_json(struct writer *out, const void *result); /* struct properties */
void render_settings_json(struct writer *out, const void *result);   /* struct vm_settings */
void render_counters_json(struct writer *out, const void *result);   /* struct perf_counters */
void render_processes_json(struct writer *out, const void *result);  /* struct process_list */

/* The Java heap, in jhsdb's words. */
#pragma once

#include "base/writer.h"
#include "hotspot/gc/heap_summary.h"

/* A struct heap_summary */
void render_universe_text(struct writer *out, const void *result);
void render_g1_regions_text(struct writer *out, const void *result);

/* As `findpc` names the region or the generation of an address in the heap. */
void write_heap_section(struct writer *out, const struct heap_summary *heap, uint64_t address);

/* As `jmap --heap`. */
void render_heap_report_text(struct writer *out, const void *result);

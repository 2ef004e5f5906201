/* The Java heap, in jhsdb's words. */
#pragma once

#include "base/writer.h"
#include "hotspot/gc/heap_settings.h"
#include "hotspot/gc/heap_summary.h"

void write_universe(struct writer *out, const struct heap_summary *heap);
void write_g1_regions(struct writer *out, const struct heap_summary *heap);

/* That of `jmap --heap`. */
void write_heap_report(struct writer *out, const struct heap_summary *heap,
                       const struct heap_settings *settings);

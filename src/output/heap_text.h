/* The Java heap, in jhsdb's words. */
#pragma once

#include "heap/heap_settings.h"
#include "heap/heap_summary.h"
#include "output/writer.h"

void write_universe(struct writer *out, const struct heap_summary *heap);
void write_g1_regions(struct writer *out, const struct heap_summary *heap);

/* That of `jmap --heap`. */
void write_heap_report(struct writer *out, const struct heap_summary *heap,
                       const struct heap_settings *settings);

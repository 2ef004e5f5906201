/* The results of heap walks, in jhsdb's formats. */
#pragma once

#include "analysis/heap/histogram.h"
#include "analysis/heap/loader_stats.h"
#include "analysis/heap/object_search.h"
#include "analysis/heap_dump/heap_dump.h"
#include "base/writer.h"

/* A struct histogram */
void render_histogram_text(struct writer *out, const void *result);
void render_finalizers_text(struct writer *out, const void *result);

/* A struct found_objects, as scanoops, `search heap` and `search rawheap` list them. */
void render_objects_text(struct writer *out, const void *result);
void render_holders_text(struct writer *out, const void *result);
void render_places_text(struct writer *out, const void *result);

void render_loaders_text(struct writer *out, const void *result);
void render_loader_sums_text(struct writer *out, const void *result);
void render_heap_dump_text(struct writer *out, const void *result);

/* One line for each reason to doubt a result. */
void write_coverage(struct writer *out, const struct heap_coverage *coverage);

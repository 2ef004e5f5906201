/* The results of heap walks, in jhsdb's formats. */
#pragma once

#include "analysis/heap/histogram.h"
#include "analysis/heap/loader_stats.h"
#include "analysis/heap/object_search.h"
#include "base/writer.h"

void write_histogram(struct writer *out, const struct histogram *histogram);
void write_finalizer_info(struct writer *out, const struct histogram *histogram, int64_t pending);
void write_loader_stats(struct writer *out, const loader_rows *rows);

/* As scanoops, `search heap` and `search rawheap` list them. */
void write_objects(struct writer *out, const object_hits *hits);
void write_holders_of_value(struct writer *out, const object_hits *hits);
void write_places_of_value(struct writer *out, const object_hits *hits);

/* One line for each reason to doubt a result, after `prefix`. */
void write_coverage(struct writer *out, const char *prefix, const struct heap_coverage *coverage);

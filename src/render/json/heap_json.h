/* The results of the heap's commands, as docs/json.md describes them. */
#pragma once

#include "graph/graph.h"
#include "render/json/json.h"

/* A struct heap_summary */
void render_universe_json(struct writer *out, const void *result);
void render_g1_regions_json(struct writer *out, const void *result);

void render_heap_report_json(struct writer *out, const void *result);
void render_modules_json(struct writer *out, const void *result);

/* A struct histogram */
void render_histogram_json(struct writer *out, const void *result);
void render_finalizers_json(struct writer *out, const void *result);

/* A struct found_objects. The second tells where in each the value was found. */
void render_objects_json(struct writer *out, const void *result);
void render_holders_json(struct writer *out, const void *result);

void render_loaders_json(struct writer *out, const void *result);
void render_loader_sums_json(struct writer *out, const void *result);
void render_referrers_json(struct writer *out, const void *result);
void render_heap_dump_json(struct writer *out, const void *result);

/* As members of the object that is open. */
void json_coverage(yajl_gen json, const struct heap_coverage *coverage);

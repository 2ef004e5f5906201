/* The section of `memory` that Native Memory Tracking adds. Both print nothing if that is off. */
#pragma once

#include "analysis/nmt/tracked_malloc.h"
#include "render/json/json.h"

void write_tracked_malloc(struct writer *out, const struct tracked_malloc *tracked);
void json_tracked_malloc(yajl_gen json, const struct tracked_malloc *tracked);

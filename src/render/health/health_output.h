/* The summary of a JVM's health. */
#pragma once

#include "analysis/vitals/health.h"
#include "render/json/json.h"

/* A line is two spaces, a label that is padded to this width, and its figures. */
#define HEALTH_LABEL_WIDTH 13

/* The lines Uptime, CPU, Heap, Collections and Limits, without any of which nothing is known. */
void write_health_text(struct writer *out, const struct health *health);

/* Members of an open object. */
void json_health(yajl_gen json, const struct health *health);

/* A `struct triage`. */
#pragma once

#include "render/json/json.h"
#include "triage/triage.h"

/* The findings, a summary, and what was checked. */
void write_triage_text(struct writer *out, const struct triage *triage, bool verbose);

/* Only the summary's figures, in lines like those of write_health_text. */
void write_triage_summary(struct writer *out, const struct triage *triage);

/* The worst finding alone, for one JVM of several. */
void write_triage_line(struct writer *out, const struct triage *triage);

/* Members of an open object. */
void json_triage(yajl_gen json, const struct triage *triage);

/* `memory --nmt --format json`, as docs/json.md describes it. */
#pragma once

#include "analysis/nmt/nmt_report.h"
#include "base/writer.h"

void write_nmt_json(struct writer *out, const struct nmt_report *report);

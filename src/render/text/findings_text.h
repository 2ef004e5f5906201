/* The findings at the top of a report. Nothing is written if there are none. */
#pragma once

#include "analysis/report/findings.h"
#include "base/writer.h"

void write_findings(struct writer *out, const struct findings *findings, bool verbose);

/* Its first line, without the end of that. */
void write_finding_summary(struct writer *out, const struct finding *finding);

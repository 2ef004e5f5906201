/* The format of `jcmd VM.native_memory`, in the wording of the JVM that was read. */
#pragma once

#include "analysis/nmt/nmt_report.h"
#include "base/writer.h"

/* The summary, and the details if the JVM keeps them. Frames gain lines and inlined functions. */
void write_nmt_text(struct writer *out, const struct nmt_report *report);

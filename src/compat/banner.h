/* What jhsdb's modes print before their results. */
#pragma once

#include "base/writer.h"
#include "session/debuggee.h"

void write_jhsdb_banner(struct writer *out, const struct jvm_summary *summary,
                        const struct core_options *core);

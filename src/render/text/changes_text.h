/* What `stack --count` ends with. */
#pragma once

#include "analysis/threads/changes.h"
#include "base/writer.h"

void write_changes(struct writer *out, const struct changes *changes, bool verbose);

/* The line for one group of its `still`. */
void write_still_threads(struct writer *out, history_list threads, bool verbose);

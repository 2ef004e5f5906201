/* The section that ends the text of `stack`. It is empty if there is nothing to say. */
#pragma once

#include "analysis/locks/diagnosis.h"
#include "base/writer.h"

void write_diagnosis_text(struct writer *out, const struct diagnosis *diagnosis, bool verbose);

/* A line, if the search for deadlocks was incomplete. */
void write_search_gap(struct writer *out, const struct diagnosis *diagnosis);

/* The lines of one deadlock, under its heading. */
void write_deadlock_text(struct writer *out, const struct deadlock *deadlock);

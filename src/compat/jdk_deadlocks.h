/* Deadlocks as the JDK's tools report them. */
#pragma once

#include "analysis/locks/diagnosis.h"
#include "render/text/lock_text.h"

/* From "Found one Java-level deadlock:" to the last "which is held by". */
void write_jdk_deadlock(struct writer *out, const struct deadlock *deadlock, enum jdk_tool tool);

/* The section with which jstack and pstack begin. */
void write_deadlock_detection(struct writer *out, const struct diagnosis *diagnosis);

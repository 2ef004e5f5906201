/* Threads, their locks and deadlocks, as the JDK's tools have them. */
#pragma once

#include "analysis/locks/diagnosis.h"
#include "render/text/lock_text.h"

/* The lines with which jhsdb introduces a Java thread. */
void write_jstack_header(struct writer *out, const struct thread_stack *thread);

/* The parts of those that jcmd has too. */
uint64_t shown_java_sp(const struct java_thread *java);
void write_thread_state(struct writer *out, const struct java_thread *java);

/* Our own last line, for a stack that stops early. */
void write_if_incomplete(struct writer *out, const struct thread_stack *thread);

/* The whole line of one lock. */
enum jdk_tool { TOOL_JCMD, TOOL_JHSDB };
void write_jdk_lock(struct writer *out, const struct frame_lock *lock, enum jdk_tool tool);

/* From "Found one Java-level deadlock:" to the last "which is held by". */
void write_jdk_deadlock(struct writer *out, const struct deadlock *deadlock, enum jdk_tool tool);

/* The section with which jstack and pstack begin. */
void write_deadlock_detection(struct writer *out, const struct diagnosis *diagnosis);

/* The lines around a thread's frames, as the JDK's tools have them. */
#pragma once

#include "base/writer.h"
#include "unwind/dump.h"

/* The lines with which jhsdb introduces a Java thread. */
void write_jstack_header(struct writer *out, const struct thread_stack *thread);

/* The parts of those that jcmd has too. */
uint64_t shown_java_sp(const struct java_thread *java);
void write_thread_state(struct writer *out, const struct java_thread *java);

/* Our own last line, for a stack that stops early. */
void write_if_incomplete(struct writer *out, const struct thread_stack *thread);

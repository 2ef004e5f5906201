/* Threads and stacks in the formats of JDK 25's clhsdb. Only pstack shows non-Java threads. */
#pragma once

#include "base/writer.h"
#include "render/thread_report.h"

/* Each takes a struct thread_report. The first, which is also pstack's, needs a diagnosis. */
void render_jstack_text(struct writer *out, const void *result);
void render_where_text(struct writer *out, const void *result);
void render_threads_text(struct writer *out, const void *result);
void render_thread_text(struct writer *out, const void *result);

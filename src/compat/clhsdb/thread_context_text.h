/* The answer of `threadcontext`. */
#pragma once

#include "analysis/threads/thread_context.h"
#include "base/writer.h"

void write_thread_context(struct writer *out, const struct thread_context *context, bool verbose);

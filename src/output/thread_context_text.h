/* The answer of `threadcontext`. */
#pragma once

#include "inspect/thread_context.h"
#include "output/writer.h"

void write_thread_context(struct writer *out, const struct thread_context *context, bool verbose);

/* Threads and stacks in the formats of JDK 25's clhsdb. Only pstack shows non-Java threads. */
#pragma once

#include "analysis/heap/synchronizers.h"
#include "base/writer.h"
#include "unwind/dump.h"

/* These two need a diagnosis. `locks` may be NULL. */
void write_jstack(struct writer *out, const struct dump *dump, bool verbose,
                  const struct synchronizers *locks);
void write_pstack(struct writer *out, const struct dump *dump, bool verbose,
                  const struct synchronizers *locks);

void write_where(struct writer *out, const struct dump *dump);
void write_thread_list(struct writer *out, const struct dump *dump);    /* `threads` */
void write_thread_details(struct writer *out, const struct dump *dump); /* `thread` */

/* Writes an ELF core as Linux does, with its notes first. */
#pragma once

#include "base/output/stream.h"
#include "base/writer.h"
#include "target/snapshot/recording.h"

/* Appends a note to a writer that keeps all that it is given. */
void core_add_note(struct writer *notes, const char *owner, uint32_t type, const void *content,
                   size_t size);

/* The notes by which any debugger knows a target's threads, files and signal. */
void core_add_standard_notes(struct writer *notes, struct target *target,
                             struct cursor auxiliary_vector);

/* Is told of each piece before it is written. False, with `error` set, ends the writing. */
struct core_progress {
    bool (*report)(void *context, uint64_t done, uint64_t total, struct error *error);
    void *context;
};

/* `memory` is whole words, in ascending order. Returns the size before any compression, or 0. */
/* A piece without a buffer is read from the target. */
uint64_t core_write(struct output_stream *out, struct target *target, struct cursor notes,
                    span_list memory, struct core_progress progress, struct error *error);

/* Bytes on their way to a file, compressed if its name ends in .zst or .gz. */
#pragma once

#include "base/error.h"
#include "base/util.h"

struct output_stream {
    int fd;
    const char *name;
    const struct libarchive *library;
    struct archive *archive; /* NULL unless it compresses */
};

/* The descriptor stays the caller's. End it even if this fails. */
bool output_stream_begin(struct output_stream *stream, int fd, const char *name,
                         struct error *error);
bool output_stream_write(struct output_stream *stream, const void *bytes, size_t size,
                         struct error *error);

/* Writes what is left. */
bool output_stream_finish(struct output_stream *stream, struct error *error);

void output_stream_end(struct output_stream *stream);
#define AUTO_OUTPUT_STREAM __attribute__((cleanup(output_stream_end)))

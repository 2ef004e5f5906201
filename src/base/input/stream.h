/*
 * A file or a pipe that the user has named, read once from its start. If it is compressed with
 * zstd, gzip, xz, lz4 or bzip2, it is unpacked on the way. To read at random, use seekable.h.
 */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "base/util.h"

/* Both are optional. */
struct input_watch {
    const atomic_int *cancel; /* once it is nonzero, reading fails with ERROR_CANCELLED */
    /* In bytes of the input as it is stored. `total` is 0 for a pipe. */
    void (*progress)(const char *phase, uint64_t done, uint64_t total);
};

struct input_source {
    const char *name; /* for messages */
    int fd;
    bool is_regular;         /* a file, read from its start */
    uint64_t size;           /* 0 unless it is regular */
    time_t written;          /* for a pipe, now */
    const char *compression; /* "zstd" and so on, or NULL */
};

/* "-" and /dev/stdin. */
bool names_standard_input(const char *path);

/* `path` must outlive the stream. Waits for the first bytes of a pipe. */
struct input_stream *input_stream_open(const char *path, struct input_watch watch,
                                       struct error *error);

/* Accepts NULL. */
void input_stream_close(struct input_stream **stream);
#define AUTO_INPUT_STREAM __attribute__((cleanup(input_stream_close)))

const struct input_source *input_stream_source(const struct input_stream *stream);

/*
 * The next piece, which lasts until the next call, and is empty at the end. A compressed stream
 * that is cut short or damaged fails with ERROR_BAD_DATA, after the pieces that could be had.
 */
bool input_stream_next(struct input_stream *stream, const uint8_t **bytes, size_t *size,
                       struct error *error);

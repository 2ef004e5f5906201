/* What stream.h reads, as a plain file that can be read at random with pread. */
#pragma once

#include "base/input/stream.h"

struct seekable_input {
    const char *name; /* for messages */
    int fd;           /* the caller closes it; -1 after a failure */
    uint64_t size;
    time_t written;
    struct error damage; /* if its code is set, the compressed stream broke off after `size` */
};

/* Sees the first bytes of what has to be copied, and says how many to take at most. */
typedef uint64_t (*size_limit)(const uint8_t *first, size_t size);

/*
 * A plain file is opened in place. Anything else is copied to a sparse scratch file, which has no
 * name, and so goes with its descriptor however we end. On a tmpfs it may take `spare_memory`.
 */
bool seekable_input_open(struct seekable_input *input, const char *path, struct input_watch watch,
                         size_limit limit, uint64_t spare_memory, struct error *error);

/* Where the console's text ends up: a standard stream, or the file of a redirection. */
#pragma once

#include "base/util.h"

struct sink {
    int fd;
    int write_errno;
    /* Only of a file. */
    bool must_be_emptied;
    struct sink *outer; /* the one that it stands in for */
    char path[];
};

/* Never blocks, and leaves the old content until the first write. NULL, with errno, on failure. */
struct sink *sink_open(const char *path, bool appends);

/* Frees it. A failure of this or of any write is reported on standard error. */
bool sink_close(struct sink *sink);

/* Waits up to that long for its reader to make room. */
bool sink_is_writable(const struct sink *sink, int timeout_ms);

/* How many of the bytes it took, which may be none. A lasting failure sets `write_errno`. */
size_t sink_write(struct sink *sink, const char *bytes, size_t size);

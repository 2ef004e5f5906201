/* Where the console's text ends up: a standard stream, or the file of a redirection. */
#pragma once

#include "base/output/atomic_file.h"

struct sink {
    int fd;
    int write_errno;
    /* Only of a file. */
    struct atomic_file file;
    bool is_cut_short;  /* so it must not take the place of the old one */
    off_t whole_size;   /* unless this much of it is whole in itself */
    struct sink *outer; /* the one that it stands in for */
    char path[];
};

/* Never blocks, and leaves the old content until it is closed. NULL, with errno, on failure. */
struct sink *sink_open(const char *path, bool appends);

/* Frees it. A failure of this or of any write is reported on standard error. */
bool sink_close(struct sink *sink);

/* Waits up to that long for its reader to make room. */
bool sink_is_writable(const struct sink *sink, int timeout_ms);

/* How many of the bytes it took, which may be none. A lasting failure sets `write_errno`. */
size_t sink_write(struct sink *sink, const char *bytes, size_t size);

/* Where -o sends a result. All report their own errors. */
#pragma once

#include "base/output/atomic_file.h"
#include "base/writer.h"

struct output_file {
    struct writer text; /* first, so that it stands for the whole */
    const char *path;   /* NULL for standard output */
    struct atomic_file draft;
    int write_errno;
};

/* NULL, "-" or "/dev/stdout". */
bool is_standard_output(const char *path);

/* `flags` are added for open(). A file stays as it was unless it is closed without a failure. */
bool output_file_open(struct output_file *file, const char *path, int flags);

struct writer *output_file_writer(struct output_file *file);

/* End with one of these two. */
bool output_file_close(struct output_file *file);
void output_file_abandon(struct output_file *file);

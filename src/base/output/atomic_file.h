/*
 * Files that appear whole or not at all. Content goes into a draft, which has no name where the
 * file system allows, and takes the file's place when it is committed. Failures set errno.
 */
#pragma once

#include <limits.h>

#include "base/util.h"

/* What to do if something has the name. */
enum if_exists {
    IF_EXISTS_FAIL,
    IF_EXISTS_REPLACE, /* even a link or a pipe, which is never opened */
    /* As a shell's > and >> do, these follow links, and write straight to a pipe or a device. */
    IF_EXISTS_OVERWRITE,
    IF_EXISTS_APPEND,
};

struct atomic_file {
    int fd; /* to write to */
    enum if_exists if_exists;
    bool is_stream;
    int directory;
    char name[NAME_MAX + 1];
    char draft_name[48]; /* empty while it has none */
    int original;        /* if the draft is in memory, the file that it will be copied into */
    bool has_predecessor;
    uid_t owner; /* of that */
};

/* `flags` are added when what exists is opened. `mode` is for a new file, before the umask. */
bool atomic_file_open(struct atomic_file *file, int directory, const char *path,
                      enum if_exists if_exists, int flags, mode_t mode);

/* If that succeeded, end with one of the next three. This one leaves errno as it was. */
void atomic_file_discard(struct atomic_file *file);

/* Commits it, unless `failure` is the errno of a write. Returns the errno of any failure, or 0. */
int atomic_file_end(struct atomic_file *file, int failure);

/* Writes all its content first. */
bool atomic_file_end_with(struct atomic_file *file, const void *bytes, size_t size);

/* How many were written. If that is not all, errno says why. */
size_t write_all(int fd, const void *bytes, size_t size);

/* Opening files that someone else controls. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Both return a read-only descriptor, or -1 unless `path` is a regular file: opening a FIFO could
 * block, and opening a device could act on it.
 */
int open_regular_file(int directory, const char *path);

/* Resolves `path`, its links and its `..` as if `root` were the root directory. */
int open_regular_file_in_root(int root, const char *path);

/* The same for a directory, as an O_PATH descriptor. */
int open_directory_in_root(int root, const char *path);

/* In words, the errno that one of these has left. */
const char *open_failure(int number);

/* Nameless files for what may not fit in memory. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* TMPDIR, or else /var/tmp, since /tmp is often memory. */
const char *scratch_folder(void);

/* NULL, with errno set, on failure. */
FILE *scratch_file_open(void);

/* The descriptor of one that is in memory, or before Linux 3.17 on disk. -1 on failure. */
int memory_scratch_open(const char *name);

/* Whether it is a file whose pages cannot be evicted, as on a tmpfs. */
bool is_in_memory(int fd);

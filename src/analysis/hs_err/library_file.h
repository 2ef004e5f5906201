/* A library's file, placed at an address as the loader would place it, with no process around it.
 */
#pragma once

#include "native/modules.h"

struct library_file {
    struct target target;
    struct modules modules;
    struct module *module;
    int fd, root;
};

/*
 * It keeps a copy of `fd`. Its debug files are looked for by `path`, below `root`. NULL unless it
 * is a program or a library for a supported processor.
 */
struct library_file *library_file_open(int fd, const char *path, int root, uint64_t base,
                                       struct warnings *warnings);

/* Accepts NULL. */
void library_file_close(struct library_file *file);

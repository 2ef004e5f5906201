/* The ELF files in --lib-path and in its jars, for a library that was loaded under another name. */
#pragma once

#include "base/warnings.h"
#include "target/elf_head.h"

#define MAX_JAR_NESTING 2

struct indexed_library {
    const char *path;
    const char *members[MAX_JAR_NESTING]; /* from the outermost jar inwards; NULL beyond */
    const char *label;                    /* such as app.jar!/linux/libx.so */
    struct elf_head head;
};

/* A zeroed one is not yet built. */
struct library_index {
    bool is_built;
    ARRAY_OF(struct indexed_library) libraries;
    struct arena arena;
};

/* `places` are directories or files, separated by colons. Does nothing the second time. */
void library_index_build(struct library_index *index, const char *places,
                         struct warnings *warnings);
void library_index_clear(struct library_index *index);

/* A descriptor, or -1. A member of a jar is unpacked into a scratch file. */
int indexed_library_open(const struct indexed_library *library, struct warnings *warnings);

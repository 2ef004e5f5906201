/* Telling libraries apart that have no build-id, and begin with the same page. */
#pragma once

#include "target/core/core_file.h"

enum library_match {
    MATCH_NONE,
    MATCH_WITHOUT_CODE, /* all that the core holds agrees, but it lacks some of the code */
    MATCH_WITH_CODE,
};

/* Compares the file with all that cannot have changed of the library loaded at `begin`. */
enum library_match match_loaded_library(const struct core_file *core, uint64_t begin, int fd);

/* Whether two files with the same first page load the same bytes. One may be stripped. */
bool load_the_same(int fd, int other_fd);

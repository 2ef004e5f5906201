/* Finding, on this machine, the files that a core's process had mapped. */
#pragma once

#include "base/warnings.h"
#include "target/core/core.h"
#include "target/elf_head.h"

/* What is known of a file as the process saw it. */
struct expected_file {
    const char *path; /* absolute */
    bool is_program;
    const struct elf_head *head; /* NULL if the core does not hold it, or it is not ELF */
};

struct library_search {
    struct core_options options;
    int root; /* the sysroot, or our own root */
    const struct target *target;
    struct warnings *warnings;
};

/* A descriptor, or -1 after a warning that names the file and says what is wrong with it. */
int find_mapped_file(const struct library_search *search, const struct expected_file *expected);

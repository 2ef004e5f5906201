/* Finding, on this machine, the files that a core's process had mapped. */
#pragma once

#include "base/warnings.h"
#include "target/core/core.h"
#include "target/core/core_file.h"
#include "target/core/library_index.h"

struct offered_file {
    int fd;
    const char *root, *path; /* the first is the sysroot, or empty */
    bool is_local;           /* it is this machine's file at the same path */
};

/* What is known of a file as the process saw it. */
struct expected_file {
    const char *path; /* absolute */
    uint64_t begin;   /* of its first mapping */
    bool is_program;
    const struct elf_head *head; /* NULL if the core does not hold it, or it is not ELF */
    /* For offer_files alone. True ends the search. */
    bool (*accept)(void *context, const struct offered_file *file);
    void *context;
};

struct library_search {
    struct core_options options;
    int root; /* the sysroot, or our own root */
    const struct target *target;
    struct warnings *warnings;
    const struct core_file *core;
    struct library_index index;
};

/* Checks the options, and opens `root`, which the caller closes. */
bool library_search_open(struct library_search *search, const struct core_options *options,
                         const struct target *target, struct warnings *warnings,
                         struct error *error);

/* Shows each candidate to `accept`, for one who has other means to identify it. */
void offer_files(struct library_search *search, const struct expected_file *expected);

/* A descriptor, or -1 after a warning that names the file and says what is wrong with it. */
int find_mapped_file(struct library_search *search, const struct expected_file *expected);

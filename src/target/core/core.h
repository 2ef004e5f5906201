/* A core dump, from the kernel or from gcore, as a target. */
#pragma once

#include "base/warnings.h"
#include "target/target.h"

/* Only `path` is required. The strings must outlive the target. */
struct core_options {
    const char *path, *exe, *sysroot;
    const char *library_path; /* directories, separated by colons */
};

struct target *core_open(const struct core_options *options, struct warnings *warnings,
                         struct error *error);

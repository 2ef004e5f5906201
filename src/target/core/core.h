/* A core dump, from the kernel or from gcore, as a target. */
#pragma once

#include "base/input/seekable.h"
#include "base/warnings.h"
#include "target/target.h"

/* Only `path` is required. The strings must outlive the target. */
struct core_options {
    const char *path, *exe, *sysroot;
    const char *library_path; /* directories, separated by colons */
    struct input_watch watch; /* over the unpacking of a core that is compressed or on a pipe */
    /* From core_input_open, if the caller has looked at `path` first: a pipe is read only once. */
    const struct seekable_input *input;
};

/* Opens `path`, whatever it holds. Of a stream that is not ELF, it takes only the first 64 MiB. */
bool core_input_open(const struct core_options *options, struct seekable_input *input,
                     struct error *error);

struct target *core_open(const struct core_options *options, struct warnings *warnings,
                         struct error *error);

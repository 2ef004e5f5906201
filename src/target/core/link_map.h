/* For a core without a list of mapped files: gcore writes that last, so truncation takes it. */
#pragma once

#include "target/core/libraries.h"

/* Adds the libraries that the dynamic linker's own list names, as far as the core holds it. */
void core_files_from_link_map(struct core_file *core, struct library_search *search);

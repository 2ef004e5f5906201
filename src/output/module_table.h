/* The loaded program and libraries, as jhsdb's pmap lists them. */
#pragma once

#include "native/modules.h"
#include "output/writer.h"

void write_module_table(struct writer *out, const struct modules *modules);

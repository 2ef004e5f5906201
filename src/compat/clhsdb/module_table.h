/* The loaded program and libraries, as jhsdb's pmap lists them. */
#pragma once

#include "base/writer.h"
#include "native/modules.h"

void write_module_table(struct writer *out, const struct modules *modules);

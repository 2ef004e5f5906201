/* The loaded program and libraries, as jhsdb's pmap lists them. */
#pragma once

#include "base/writer.h"
#include "native/modules.h"

/* The result is a pointer to a struct modules. */
void render_modules_text(struct writer *out, const void *result);

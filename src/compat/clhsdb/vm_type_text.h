/* The VM's types, fields and constants. Each is a line that, as a command, defines it. */
#pragma once

#include "base/writer.h"

void render_entries_text(struct writer *out, const void *result); /* struct catalog_entries */

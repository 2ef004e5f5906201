/* The text of `printmdo`. Each takes a struct method_data. */
#pragma once

#include "base/writer.h"

/* Only the first has a heading. */
void render_method_data_text(struct writer *out, const void *part);
void render_profile_entries_text(struct writer *out, const void *part);

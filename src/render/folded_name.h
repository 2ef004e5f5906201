/* Names as folded stacks can hold them. */
#pragma once

#include "base/writer.h"

/* Respells the name that was just written, from `start` on, so that no reader takes it apart. */
void protect_folded_name(struct writer *out, size_t start);

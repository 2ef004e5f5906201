/* Values with their contents, as a Java programmer would write them. */
#pragma once

#include "base/writer.h"
#include "hotspot/values/value_tree.h"

/* On one line. */
void write_value_tree(struct writer *out, const struct value_tree *value);

/* The same if it fits after `column` characters, and otherwise with a member on each line. */
void write_value_block(struct writer *out, const struct value_tree *value, size_t column);

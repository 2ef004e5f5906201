/* A Java object as jhsdb's inspect shows it. */
#pragma once

#include "analysis/values/object_contents.h"
#include "base/writer.h"

void write_object_contents(struct writer *out, const struct object_contents *contents);

/* As jhsdb's inspect spells it, with a String in full. */
void write_jhsdb_value(struct writer *out, const struct java_value *value);

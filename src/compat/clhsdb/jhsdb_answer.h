/* The lines with which jhsdb answers `findpc`, where our own answer does not begin with them. */
#pragma once

#include "analysis/addresses/jhsdb_places.h"
#include "base/writer.h"

/* Each writes whole lines, or nothing. */
void write_jhsdb_answer(struct writer *out, const struct location *location);
void write_jhsdb_place(struct writer *out, const struct jhsdb_place *place, uint64_t address);

/* Without a newline: "ObjArrayKlass for InstanceKlass for java/lang/String". */
void write_klass_value(struct writer *out, const char *name);

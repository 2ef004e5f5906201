/* The notes that follow an instruction in a listing, as jhsdb spells them. */
#pragma once

#include "analysis/code/listing.h"
#include "base/writer.h"

void write_method_and_class(struct writer *out, const struct titled_method *title);
void write_code_record(struct writer *out, const struct code_record *record);
void write_oop_map(struct writer *out, const struct listed_map *map);

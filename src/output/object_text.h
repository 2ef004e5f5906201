/* A Java object as jhsdb's inspect shows it. */
#pragma once

#include "inspect/object_contents.h"
#include "output/writer.h"

void write_object_contents(struct writer *out, const struct object_contents *contents);

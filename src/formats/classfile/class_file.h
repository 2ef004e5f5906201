/* A loaded class as a class file. */
#pragma once

#include "base/error.h"
#include "base/writer.h"
#include "hotspot/classes/class_details.h"

/* The constant pool keeps its indices, and gains at its end what the VM has dropped. */
bool write_class_file(struct writer *out, const struct class_details *class, struct error *error);

/* A frame's variables, for people. */
#pragma once

#include "base/writer.h"
#include "unwind/dump.h"

/* One line for each, after that many spaces. */
void write_locals(struct writer *out, const struct frame_locals *locals, int indent);

/* "this", "argument" or "local". */
const char *variable_role_name(enum variable_role role);

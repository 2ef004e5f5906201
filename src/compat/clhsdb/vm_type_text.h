/* The VM's types, fields, constants and structures, as clhsdb prints them. */
#pragma once

#include "analysis/values/vm_members.h"
#include "base/writer.h"

/* Each is a line that, as a command, defines what it describes. */
void write_type_entry(struct writer *out, const struct vm_type_entry *type);
void write_field_entry(struct writer *out, const struct vm_field_entry *field);
void write_constant_entry(struct writer *out, const struct vm_constant_entry *constant);

/* What jhsdb would not show of its value goes on a second line. */
void write_member(struct writer *out, const struct member *member);

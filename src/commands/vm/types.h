/* The shell's copy of vmStructs, for the commands that name types. Both set `call->error`. */
#pragma once

#include "commands/framework/command.h"
#include "hotspot/layout/catalog.h"

struct vmstructs *open_catalog(const struct invocation *call);
bool find_type(const struct invocation *call, const char *name, struct vm_type_entry *type);

/* Which field of one of the VM's types lies at an offset. */
#pragma once

#include "hotspot/layout/layout.h"

/*
 * The field that covers `offset` in a type, as "Method::_constMethod", or NULL. It may be an
 * inherited one, or one of an embedded structure.
 */
const char *vm_member_at(const struct layout *layout, const char *type, uint64_t offset);

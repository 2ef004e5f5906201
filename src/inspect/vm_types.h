/* Which of the VM's own types, and which of their fields, is at an address. */
#pragma once

#include "stack/inspection.h"

/*
 * The most derived type in vmStructs of the structure that begins at `address`, or NULL. Any
 * address may be tried. Without symbols, threads are recognised only if the JVM stands still.
 */
const char *vm_type_at(const struct inspection *inspection, uint64_t address);

/*
 * The field that covers `offset` in a type, as "Method::_constMethod", or NULL. It may be an
 * inherited one, or one of an embedded structure.
 */
const char *vm_member_at(const struct layout *layout, const char *type, uint64_t offset,
                         uint64_t *offset_in_member);

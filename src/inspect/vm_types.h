/* Which of the VM's own types is at an address. */
#pragma once

#include "stack/inspection.h"

/*
 * The most derived type in vmStructs of the structure that begins at `address`, or NULL. Any
 * address may be tried. Without symbols, threads are recognised only if the JVM stands still.
 */
const char *vm_type_at(const struct inspection *inspection, uint64_t address);

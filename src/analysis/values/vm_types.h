/* Which of the VM's own types is at an address. */
#pragma once

#include "analysis/addresses/thread_records.h"

/*
 * The most derived type in vmStructs of the structure that begins at `address`, or NULL. Any
 * address may be tried. Without symbols, only those among `threads` are recognised as threads.
 */
const char *vm_type_at(const struct inspection *inspection, struct thread_records *threads,
                       uint64_t address);

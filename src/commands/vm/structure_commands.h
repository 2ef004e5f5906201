#pragma once

#include "commands/framework/command.h"

/*
 * `inspect` for what is not a Java object: the type and the fields of the structure at `address`,
 * or of the blob that contains it. It needs NEEDS_STILLNESS, and reports its own errors.
 */
enum status inspect_vm_structure(const struct invocation *call, uint64_t address);

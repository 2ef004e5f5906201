/* What other commands share with those that show machine code. */
#pragma once

#include "commands/framework/command.h"

/*
 * What `print` shows of the nmethod, blob, codelet or native function at an address. It needs an
 * inspection of either kind, and forgets all that was read through it.
 */
enum status print_code_blob(const struct invocation *call, uint64_t address);

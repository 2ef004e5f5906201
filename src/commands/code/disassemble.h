/* What other commands share with those that show machine code. */
#pragma once

#include "commands/framework/command.h"

/*
 * For `print`: ends the inspection, and runs a step that lists the whole nmethod, blob, codelet or
 * native function at an address.
 */
bool disassemble_blob(struct invocation *call, uint64_t address);

#pragma once

#include "commands/framework/command.h"

/* It needs NEEDS_READING, and stops the JVM only if it must. */
enum status print_system_properties(const struct invocation *call);

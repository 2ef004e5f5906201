#pragma once

#include "commands/framework/command.h"

/* For `parse`, before it reads `what`. False, after an error, for a "-" that has another use. */
bool claim_input_file(const struct invocation *call, const char *path, const char *what);

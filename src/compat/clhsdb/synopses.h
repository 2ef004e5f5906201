/* How jhsdb spells the usage of its commands. */
#pragma once

/* What follows the name, which may be "". NULL for a command that only we have. */
const char *clhsdb_operands(const char *command);

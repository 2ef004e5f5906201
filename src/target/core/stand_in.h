/* Bytes that answer for memory that neither a core nor its files hold. */
#pragma once

#include "target/target.h"

/* They replace the last ones, and must last until they are replaced. No other thread may read. */
void core_set_stand_in(struct target *target, struct span bytes);

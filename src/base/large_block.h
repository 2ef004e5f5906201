/* Zeroed memory for tables that may take megabytes, and are read at random. */
#pragma once

#include <stddef.h>

/* NULL without memory. A large one is in huge pages where the kernel has them. */
void *large_block_alloc(size_t size);

/* Accepts NULL. */
void large_block_free(void *block, size_t size);

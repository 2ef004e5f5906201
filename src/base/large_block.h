/* Zeroed memory for tables that may take megabytes, and are read at random. */
#pragma once

#include <stddef.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

/* NULL without memory. A large one is in huge pages where the kernel has them. */
void *large_block_alloc(size_t size);

/* Its contents are undefined, but pages that were faulted in stay so. As realloc on failure. */
void *large_block_grow(void *block, size_t size, size_t new_size);

/* Accepts NULL. */
void large_block_free(void *block, size_t size);

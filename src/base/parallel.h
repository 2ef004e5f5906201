/* Sharing a loop between the processors. */
#pragma once

#include <stddef.h>

/*
 * Calls `work` on slices that together cover the items below `count`, and returns when all are
 * done. `least` items are enough to be worth a thread.
 */
void share_work(size_t count, size_t least, void (*work)(void *context, size_t begin, size_t end),
                void *context);

/* Takes the page faults of memory that holds nothing yet, which can cost more than its use. */
void fault_in(void *block, size_t size);

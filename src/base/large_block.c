#include "base/large_block.h"

#include <sys/mman.h>

#include "base/util.h"

#define HUGE_PAGE_BYTES (2 * MIB)

void *large_block_alloc(size_t size) {
    if (size < HUGE_PAGE_BYTES)
        return calloc(1, size);
    /* Recent kernels align a mapping of such a size, and older ones lose only its ends. */
    size = align_up(size, HUGE_PAGE_BYTES);
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return NULL;
    madvise(block, size, MADV_HUGEPAGE);
    return block;
}

void large_block_free(void *block, size_t size) {
    if (size < HUGE_PAGE_BYTES)
        free(block);
    else if (block)
        munmap(block, align_up(size, HUGE_PAGE_BYTES));
}

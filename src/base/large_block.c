#include "base/large_block.h"

#include <sys/mman.h>

#include "base/util.h"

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

void *large_block_grow(void *block, size_t size, size_t new_size) {
    if (size >= HUGE_PAGE_BYTES) {
        block = mremap(block, align_up(size, HUGE_PAGE_BYTES), align_up(new_size, HUGE_PAGE_BYTES),
                       MREMAP_MAYMOVE);
        return block == MAP_FAILED ? NULL : block;
    }
    if (new_size < HUGE_PAGE_BYTES)
        return realloc(block, new_size);
    void *larger = large_block_alloc(new_size);
    if (larger)
        free(block);
    return larger;
}

void large_block_free(void *block, size_t size) {
    if (size < HUGE_PAGE_BYTES)
        free(block);
    else if (block)
        munmap(block, align_up(size, HUGE_PAGE_BYTES));
}

/*
 * Arrays as large as a heap's count of objects. They are memory as long as an allowance lasts, and
 * then mapped scratch files, whose pages the kernel can write out and drop.
 */
#pragma once

#include "base/error.h"
#include "base/util.h"

struct work_space {
    uint64_t allowance; /* in bytes */
    uint64_t in_memory, in_files, peak;
    struct work_array {
        void *items;
        size_t size;
        FILE *file;
    } arrays[32];
};

/* Zeroed, or NULL. It takes its memory at once, unlike work_resize. */
void *work_alloc(struct work_space *space, size_t count, size_t item_size, struct error *error);

/* `items_variable` points to a pointer that work_alloc gave, or to NULL. What is added is zeroed.
 */
bool work_resize(struct work_space *space, void *items_variable, size_t count, size_t item_size,
                 struct error *error);

/* Likewise. It leaves NULL there. */
void work_free(struct work_space *space, void *items_variable);

void work_space_clear(struct work_space *space);

/* Fills a scratch file in order, on a second thread, and leaves holes for pages of zeros. */
#pragma once

#include "base/error.h"
#include "base/util.h"

/* `name` says in messages what is being copied. */
struct sparse_copy *sparse_copy_begin(const char *name, uint64_t spare_memory, struct error *error);

/* Fails before the file system, or the memory that it is in, would be full. */
bool sparse_copy_add(struct sparse_copy *copy, const uint8_t *bytes, size_t size,
                     struct error *error);

/* A descriptor of the whole copy, or -1. */
int sparse_copy_finish(struct sparse_copy *copy, struct error *error);

/* Accepts NULL. */
void sparse_copy_end(struct sparse_copy **copy);
#define AUTO_SPARSE_COPY __attribute__((cleanup(sparse_copy_end)))

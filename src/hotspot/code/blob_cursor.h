/* Every blob of the code cache in turn. The JVM may run, and its state be forgotten, meanwhile. */
#pragma once

#include "hotspot/code/code_cache.h"

/* A zeroed struct is at the start. */
struct blob_cursor {
    size_t heap;
    uint64_t position;
    size_t found;
    uint64_t lost; /* the first part of a heap that could not be read, or 0 */
};

/* NULL at the end. */
struct blob *next_blob(struct view *view, struct blob_cursor *cursor);

/* Fails, with the reason, if some were passed over. */
bool all_blobs_read(const struct blob_cursor *cursor, struct error *error);

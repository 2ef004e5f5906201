/* A list that only grows, and keeps all but its newest part in a temporary file. */
#pragma once

#include "base/error.h"
#include "base/util.h"

#define QUEUE_BATCH ((size_t)1 << 19)

struct queued_object {
    uint64_t address;
    uint64_t link; /* the user's */
};

/* A zeroed struct is empty. */
struct long_queue {
    uint64_t count, stored; /* the first `stored` are in the file */
    struct queued_object *newest;
    FILE *file;
};

void long_queue_clear(struct long_queue *queue);
bool long_queue_add(struct long_queue *queue, struct queued_object item, struct error *error);
bool long_queue_get(const struct long_queue *queue, uint64_t first, size_t count,
                    struct queued_object *items, struct error *error);

#include "graph/long_queue.h"

#include <errno.h>

#include "base/input/scratch_file.h"

void long_queue_clear(struct long_queue *queue) {
    free(queue->newest);
    fclose_variable(&queue->file);
    *queue = (struct long_queue){0};
}

static bool file_failed(struct error *error) {
    return error_set(error, ERROR_SYSTEM, "cannot use a temporary file in %s: %s", scratch_folder(),
                     strerror(errno));
}

bool long_queue_add(struct long_queue *queue, struct queued_object item, struct error *error) {
    if (!queue->newest && !(queue->newest = malloc(QUEUE_BATCH * sizeof item)))
        return error_no_memory(error);
    if (queue->count - queue->stored == QUEUE_BATCH) {
        queue->file = queue->file ?: scratch_file_open();
        if (!queue->file ||
            fwrite(queue->newest, sizeof item, QUEUE_BATCH, queue->file) != QUEUE_BATCH ||
            fflush(queue->file) != 0)
            return file_failed(error);
        queue->stored = queue->count;
    }
    queue->newest[queue->count++ - queue->stored] = item;
    return true;
}

bool long_queue_get(const struct long_queue *queue, uint64_t first, size_t count,
                    struct queued_object *items, struct error *error) {
    size_t old = first < queue->stored ? MIN(count, queue->stored - first) : 0;
    if (old && pread(fileno(queue->file), items, old * sizeof *items,
                     (off_t)(first * sizeof *items)) != (ssize_t)(old * sizeof *items))
        return file_failed(error);
    if (count > old)
        memcpy(items + old, queue->newest + (first + old - queue->stored),
               (count - old) * sizeof *items);
    return true;
}

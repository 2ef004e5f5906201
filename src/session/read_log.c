#include "session/read_log.h"

#include "base/large_block.h"
#include "target/process/process.h"
#include "target/process/procfs.h"

/* What a stop reads besides the stacks and the pinned pages is mostly the threads' records. */
#define BYTES_PER_THREAD (3 * KIB)
#define OTHER_BYTES (256 * KIB)
/* Beyond this it is a scan of virtual threads, which is not repeated. */
#define MOST_LATE_BYTES (64 * MIB)

static struct read_log *log_of(const struct target *target) {
    return (struct read_log *)target->operations;
}

static void keep(struct read_log *log, struct span read) {
    bool is_late = !log->debuggee->stop.is_stopped;
    if (is_late && log->overflow.size > MOST_LATE_BYTES)
        return;
    uint8_t *bytes = log->block + log->block_used;
    if (read.done <= log->block_size - log->block_used)
        log->block_used += read.done;
    else
        bytes = arena_alloc(&log->overflow, read.done);
    if (bytes)
        read.buffer = memcpy(bytes, read.buffer, read.done);
    log->has_failed |= !bytes || !ARRAY_APPEND(is_late ? &log->late : &log->in_stop, &read, 1);
}

/* The pinned pages and the copies of stacks last anyway, and copying them would lengthen the stop.
 */
static void read_spans(struct target *target, struct span *spans, size_t count) {
    struct read_log *log = log_of(target);
    const struct capture *capture = &log->debuggee->capture;
    log->original->read(target, spans, count);
    pthread_mutex_lock(&log->lock);
    for (size_t i = 0;
         log->is_keeping && spans != log->debuggee->view.memory.pinned.pages.items && i < count;
         i++)
        if (spans[i].done &&
            (uintptr_t)spans[i].buffer - (uintptr_t)capture->buffer >= capture->buffer_size)
            keep(log, spans[i]);
    pthread_mutex_unlock(&log->lock);
}

static void restart(struct read_log *log, bool is_keeping) {
    pthread_mutex_lock(&log->lock);
    log->is_keeping = is_keeping;
    log->in_stop.count = log->late.count = log->block_used = 0;
    arena_clear(&log->overflow);
    pthread_mutex_unlock(&log->lock);
}

static bool stop(struct target *target, const struct stop_options *options, struct error *error) {
    struct read_log *log = log_of(target);
    restart(log, false);
    bool is_stopped = log->original->stop(target, options, error);
    restart(log, true);
    return is_stopped;
}

void read_log_begin(struct read_log *log, struct debuggee *debuggee) {
    struct target *target = debuggee->target;
    *log = (struct read_log){*target->operations, target->operations, debuggee,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .is_keeping = debuggee->stop.is_stopped};
    if (!target->can.run)
        return;
    size_t size = OTHER_BYTES + BYTES_PER_THREAD * procfs_thread_count(process_directory(target));
    if ((log->block = large_block_alloc(size)))
        explicit_bzero(log->block, log->block_size = size);
    log->operations.read = read_spans;
    log->operations.stop = stop;
    target->operations = &log->operations;
}

void read_log_end(struct read_log *log) {
    log->debuggee->target->operations = log->original;
    large_block_free(log->block, log->block_size);
    free(log->in_stop.items);
    free(log->late.items);
    arena_clear(&log->overflow);
}

void read_log_replay(struct read_log *log, struct recording *recording) {
    const struct capture *capture = &log->debuggee->capture;
    const struct page_pool *pinned = &log->debuggee->view.memory.pinned;
    pthread_mutex_lock(&log->lock);
    log->is_keeping = false;
    for (size_t i = 0; i < capture->threads.count; i++)
        recording_give(recording, &capture->threads.items[i].copy);
    /* A thread that was not stopped is read until it is found to stand still. */
    for (size_t i = log->in_stop.count; i-- > 0;)
        recording_give(recording, &log->in_stop.items[i]);
    for (size_t i = 0; i < pinned->count; i++)
        recording_give(recording, &pinned->pages.items[i]);
    for (size_t i = 0; i < log->late.count; i++)
        recording_give(recording, &log->late.items[i]);
    pthread_mutex_unlock(&log->lock);
}

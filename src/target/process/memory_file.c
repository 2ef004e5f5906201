#include "target/process/memory_file.h"

#include <fcntl.h>
#include <pthread.h>

#include "target/process/procfs.h"

/* Bad addresses can be many, so reading the mappings anew gets a fifth of the time at most. */
#define REST_FOR_EACH_LISTING 4

/*
 * The file ignores protection. It would give zeros for guard pages and for memory that is only
 * reserved, and make the process pay for their page tables. So we keep out of those ourselves.
 */
struct memory_file {
    int process, fd;
    pthread_mutex_t lock;
    ARRAY_OF(struct range) unreadable;
    _Atomic uint64_t trusted_until_us;
};

static void list_unreadable(struct memory_file *file, int thread_id) {
    uint64_t began_us = monotonic_us();
    struct target listing = {0};
    struct arena paths = {0};
    if (procfs_read_mappings(file->process, thread_id, &listing, &paths) && listing.mappings.count)
        file->unreadable.count = 0;
    else
        listing.mappings.count = 0;
    for (size_t i = 0; i < listing.mappings.count; i++)
        if (!listing.mappings.items[i].readable)
            (void)ARRAY_APPEND(&file->unreadable, &listing.mappings.items[i].range, 1);
    free(listing.mappings.items);
    arena_clear(&paths);
    uint64_t now_us = monotonic_us();
    file->trusted_until_us = now_us + REST_FOR_EACH_LISTING * (now_us - began_us);
}

static size_t readable_size(const struct memory_file *file, const struct span *span) {
    const struct range *all = file->unreadable.items;
    size_t count = file->unreadable.count;
    const struct range *before = find_at_or_before(all, count, sizeof *all, span->address);
    if (before && span->address < before->end)
        return 0;
    size_t next = before ? (size_t)(before - all) + 1 : 0;
    return next < count ? MIN(span->size, all[next].begin - span->address) : span->size;
}

void memory_file_read(struct memory_file *file, int living_thread, struct span *span) {
    pthread_mutex_lock(&file->lock);
    size_t size = readable_size(file, span);
    if (size < span->size && monotonic_us() >= file->trusted_until_us) {
        list_unreadable(file, living_thread);
        size = readable_size(file, span);
    }
    pthread_mutex_unlock(&file->lock);
    ssize_t length = size ? pread(file->fd, span->buffer, size, (off_t)span->address) : 0;
    span->done = (size_t)MAX(length, 0);
}

void memory_file_expire(struct memory_file *file) {
    file->trusted_until_us = 0;
}

struct memory_file *memory_file_open(int process, int thread_id) {
    int fd = procfs_open_memory(process, thread_id);
    struct memory_file *file = fd < 0 ? NULL : malloc(sizeof *file);
    if (!file) {
        close_variable(&fd);
        return NULL;
    }
    *file = (struct memory_file){.process = process, .fd = fd, .lock = PTHREAD_MUTEX_INITIALIZER};
    list_unreadable(file, thread_id);
    return file;
}

void memory_file_close(struct memory_file *file) {
    if (!file)
        return;
    close(file->fd);
    free(file->unreadable.items);
    free(file);
}

#include "base/input/sparse_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/vfs.h>

#include "base/input/scratch_file.h"
#include "base/thread_control.h"

#define PAGE (4 * KIB)
#define BATCH_SIZE (4 * MIB)
#define MAX_RUNS 1024
/* A server may share the file system, so a hundredth of it stays free, but at most this. */
#define LARGEST_RESERVE (1024 * MIB)

struct batch {
    int fd, failure; /* an errno */
    uint64_t file_size;
    struct range runs[MAX_RUNS]; /* where the bytes go */
    size_t run_count, size;
    uint8_t bytes[BATCH_SIZE];
};

struct sparse_copy {
    const char *name;
    FILE *file;
    uint64_t size, stored, most_stored;
    pthread_t writer;
    bool is_writing;
    struct batch *filling, *written, batches[2];
};

struct sparse_copy *sparse_copy_begin(const char *name, uint64_t spare_memory,
                                      struct error *error) {
    struct sparse_copy *copy = calloc(1, sizeof *copy);
    if (!copy) {
        error_no_memory(error);
        return NULL;
    }
    copy->file = scratch_file_open();
    if (!copy->file) {
        error_set(error, ERROR_SYSTEM,
                  "cannot unpack %s in %s: %s; set TMPDIR to a directory that you can write", name,
                  scratch_folder(), strerror(errno));
        sparse_copy_end(&copy);
        return NULL;
    }
    copy->name = name;
    /* A tmpfs may promise more than there is. */
    copy->most_stored = is_in_memory(fileno(copy->file)) ? spare_memory : UINT64_MAX;
    copy->filling = &copy->batches[0];
    copy->written = &copy->batches[1];
    copy->filling->fd = copy->written->fd = fileno(copy->file);
    return copy;
}

static bool has_room(const struct batch *batch) {
    struct statfs disk;
    if (fstatfs(batch->fd, &disk) != 0 || !disk.f_blocks)
        return true;
    uint64_t block = (uint64_t)disk.f_frsize;
    return disk.f_bavail * block >= batch->size + MIN(disk.f_blocks * block / 100, LARGEST_RESERVE);
}

static int write_runs(const struct batch *batch) {
    if (!has_room(batch))
        return ENOSPC;
    if (ftruncate(batch->fd, (off_t)batch->file_size) != 0)
        return errno;
    const uint8_t *bytes = batch->bytes;
    for (size_t i = 0; i < batch->run_count; i++)
        for (struct range run = batch->runs[i]; range_size(run);) {
            ssize_t done = pwrite(batch->fd, bytes, range_size(run), (off_t)run.begin);
            if (done <= 0)
                return done ? errno : ENOSPC;
            run.begin += (size_t)done;
            bytes += done;
        }
    return 0;
}

static void *write_batch(void *argument) {
    struct batch *batch = argument;
    batch->failure = write_runs(batch);
    return NULL;
}

static void join_writer(struct sparse_copy *copy) {
    if (copy->is_writing)
        pthread_join(copy->writer, NULL);
    copy->is_writing = false;
}

static bool refuse(const struct sparse_copy *copy, const char *reason, struct error *error) {
    return error_set(error, ERROR_SYSTEM,
                     "cannot unpack %s in %s, where it needs at least %" PRIu64
                     " MiB: %s; set TMPDIR to a directory on a disk with more room",
                     copy->name, scratch_folder(), align_up(copy->stored, MIB) / MIB, reason);
}

static bool await_writer(struct sparse_copy *copy, struct error *error) {
    join_writer(copy);
    return !copy->written->failure || refuse(copy, strerror(copy->written->failure), error);
}

static bool hand_over(struct sparse_copy *copy, struct error *error) {
    if (!await_writer(copy, error))
        return false;
    struct batch *full = copy->filling;
    copy->stored += full->size;
    if (copy->stored > copy->most_stored)
        return refuse(copy, "that directory is in memory, and half of what was free is used",
                      error);
    copy->filling = copy->written;
    copy->filling->size = copy->filling->run_count = 0;
    copy->written = full;
    full->file_size = copy->size;
    copy->is_writing = start_quiet_thread(&copy->writer, write_batch, full) == 0;
    if (!copy->is_writing)
        write_batch(full);
    return true;
}

static void append(struct batch *batch, uint64_t offset, const uint8_t *bytes, size_t size) {
    if (!batch->run_count || batch->runs[batch->run_count - 1].end != offset)
        batch->runs[batch->run_count++].begin = offset;
    batch->runs[batch->run_count - 1].end = offset + size;
    memcpy(batch->bytes + batch->size, bytes, size);
    batch->size += size;
}

bool sparse_copy_add(struct sparse_copy *copy, const uint8_t *bytes, size_t size,
                     struct error *error) {
    static const uint8_t ZEROS[PAGE];
    for (size_t part; size; bytes += part, size -= part, copy->size += part) {
        part = MIN(size, PAGE - copy->size % PAGE);
        if (memcmp(bytes, ZEROS, part) == 0)
            continue;
        if ((copy->filling->size + part > BATCH_SIZE || copy->filling->run_count == MAX_RUNS) &&
            !hand_over(copy, error))
            return false;
        append(copy->filling, copy->size, bytes, part);
    }
    return true;
}

int sparse_copy_finish(struct sparse_copy *copy, struct error *error) {
    if (!hand_over(copy, error) || !await_writer(copy, error))
        return -1;
    int fd = fcntl(fileno(copy->file), F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        error_set(error, ERROR_SYSTEM, "cannot unpack %s: %s", copy->name, strerror(errno));
    return fd;
}

void sparse_copy_end(struct sparse_copy **copy) {
    if (!*copy)
        return;
    join_writer(*copy);
    fclose_variable(&(*copy)->file);
    free(*copy);
    *copy = NULL;
}

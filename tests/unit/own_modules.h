/* The test's own program as a target, for decoders that need an ELF file that has been loaded. */
#pragma once

#include <fcntl.h>
#include <sys/uio.h>

#include "native/modules.h"
#include "target/process/procfs.h"

static struct {
    struct target target;
    struct arena paths;
    struct warnings warnings;
    struct modules modules;
} own;

static inline void read_own_spans(struct target *target, struct span *spans, size_t count) {
    for (struct span *span = spans; span < spans + count; span++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        struct iovec to = {span->buffer, span->size}, from = {(void *)span->address, span->size};
        ssize_t done = process_vm_readv(target->pid, &to, 1, &from, 1, 0);
        span->done = (size_t)MAX(done, 0);
    }
}

static inline int open_own_file(struct target *target, const struct mapping *mapping) {
    (void)target;
    return open(mapping->path, O_RDONLY | O_CLOEXEC);
}

static inline int open_no_file(struct target *target, const char *path) {
    (void)target, (void)path;
    return -1;
}

static inline int own_modules_begin(void **state) {
    static const struct target_operations OPERATIONS = {
        .read = read_own_spans, .open_mapped_file = open_own_file, .open_file = open_no_file};
    (void)state;
    own.target = (struct target){&OPERATIONS, arch_host(), getpid(), .can.run = true};
    modules_init(&own.modules, &own.target, &own.warnings);
    AUTO_CLOSE int process = procfs_open(getpid());
    return !procfs_read_mappings(process, getpid(), &own.target, &own.paths) ||
           !modules_update(&own.modules);
}

static inline int own_modules_end(void **state) {
    (void)state;
    modules_deinit(&own.modules);
    warnings_clear(&own.warnings);
    free(own.target.mappings.items);
    arena_clear(&own.paths);
    return 0;
}

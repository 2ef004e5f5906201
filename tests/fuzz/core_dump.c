/* The input is a core: it is opened, and the two ends of each mapping are read. */
#include <sys/mman.h>

#include "fuzz.h"
#include "target/core/core.h"

#define MAX_MAPPINGS_READ 64

static void read_across(struct target *target, uint64_t address) {
    uint8_t buffer[256];
    struct span span = {address - sizeof buffer / 2, buffer, sizeof buffer, 0};
    target->operations->read(target, &span, 1);
    assert(span.done <= span.size);
    span.address = address;
    target->operations->read(target, &span, 1);
    assert(span.done <= span.size);
}

static void explore(struct target *target) {
    for (size_t i = 0; i < MIN(target->mappings.count, MAX_MAPPINGS_READ); i++) {
        const struct mapping *mapping = &target->mappings.items[i];
        assert(!i || mapping[-1].range.begin <= mapping->range.begin);
        read_across(target, mapping->range.begin);
        read_across(target, mapping->range.end);
        int fd = target->operations->open_mapped_file(target, mapping);
        close_variable(&fd);
    }
    struct arena arena = {0};
    for (size_t i = 0; i < target->threads.count; i++)
        target->operations->thread_name(target, target->threads.items[i].id, &arena);
    arena_clear(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_CLOSE int fd = memfd_create("core", MFD_CLOEXEC);
    assert(write(fd, data, size) == (ssize_t)size);
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

    struct warnings warnings = {0};
    struct error error = {0};
    struct target *target = core_open(&(struct core_options){.path = path}, &warnings, &error);
    if (target)
        explore(target);
    else
        assert(error.code != ERROR_NONE && *error.message);
    target_destroy(target);
    warnings_clear(&warnings);
    return 0;
}

#include "analysis/hs_err/library_file.h"

#include <fcntl.h>

#include "target/files.h"

#define SMALLEST_PAGE (4 * KIB)
#define MAX_SEGMENTS 64

static struct library_file *file_of(struct target *target) {
    return (struct library_file *)target;
}

static void read_spans(struct target *target, struct span *spans, size_t count) {
    for (struct span *span = spans; span < spans + count; span++) {
        const struct mapping *mapping = target_mapping_at(target, span->address);
        span->done = 0;
        if (!mapping)
            continue;
        size_t size = MIN(span->size, mapping->range.end - span->address);
        uint64_t offset = mapping->file_offset + (span->address - mapping->range.begin);
        memset(span->buffer, 0, size); /* as the last page goes on */
        if (pread(file_of(target)->fd, span->buffer, size, (off_t)offset) > 0)
            span->done = size;
    }
}

static int open_mapped_file(struct target *target, const struct mapping *mapping) {
    (void)mapping;
    return fcntl(file_of(target)->fd, F_DUPFD_CLOEXEC, 0);
}

static int open_file(struct target *target, const char *path) {
    return open_regular_file_in_root(file_of(target)->root, path);
}

static const struct target_operations OPERATIONS = {
    .read = read_spans, .open_mapped_file = open_mapped_file, .open_file = open_file};

static bool map_segments(struct target *target, const struct elf_head *head, const char *path,
                         uint64_t base) {
    Elf64_Phdr segment;
    uint64_t bias = 0;
    for (size_t i = 0; i < MAX_SEGMENTS && elf_head_segment(head, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !segment.p_filesz)
            continue;
        if (!target->mappings.count)
            bias = base - (segment.p_vaddr - segment.p_offset);
        uint64_t begin = bias + segment.p_vaddr;
        struct mapping mapping = {
            {align_down(begin, SMALLEST_PAGE), align_up(begin + segment.p_filesz, SMALLEST_PAGE)},
            align_down(segment.p_offset, SMALLEST_PAGE),
            path,
            .readable = true,
            .writable = segment.p_flags & PF_W,
            .executable = segment.p_flags & PF_X};
        if (!ARRAY_APPEND(&target->mappings, &mapping, 1))
            return false;
    }
    sort_by_address(target->mappings.items, target->mappings.count, sizeof(struct mapping));
    return true;
}

struct library_file *library_file_open(int fd, const char *path, int root, uint64_t base,
                                       struct warnings *warnings) {
    struct elf_head head;
    struct library_file *file =
        elf_head_read(fd, &head) && elf_head_valid(&head) ? calloc(1, sizeof *file) : NULL;
    if (!file)
        return NULL;
    file->target.operations = &OPERATIONS;
    file->target.arch = arch_for_machine(head.header.e_machine);
    file->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    file->root = root;
    modules_init(&file->modules, &file->target, warnings);
    if (file->target.arch &&
        map_segments(&file->target, &head, arena_string(&file->modules.arena, path), base) &&
        modules_update(&file->modules) && (file->module = modules_at(&file->modules, base)))
        return file;
    library_file_close(file);
    return NULL;
}

void library_file_close(struct library_file *file) {
    if (!file)
        return;
    modules_deinit(&file->modules);
    free(file->target.mappings.items);
    close_variable(&file->fd);
    free(file);
}

#include "target/core/core.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/mman.h>

#include "base/address_map.h"
#include "base/text.h"
#include "target/cgroup.h"
#include "target/core/core_file.h"
#include "target/core/libraries.h"
#include "target/core/link_map.h"
#include "target/core/mappings.h"
#include "target/core/stand_in.h"
#include "target/direct.h"
#include "target/files.h"
#include "target/snapshot/snapshot.h"

#define MAX_TEXT_SIZE (64 * MIB)

struct backing_file {
    int fd;
    struct elf_head head;
};

struct core {
    struct target target;
    struct core_file file;
    struct library_search search;
    struct warnings unheard;       /* a snapshot needs none of its files */
    const struct mapping **firsts; /* for each mapping of a file, the one with that file's start */
    pthread_mutex_t files_lock;    /* threads may read at once, and files are opened on demand */
    struct address_map by_first_mapping;
    ARRAY_OF(struct backing_file *) backing_files;
    struct span stand_in;
    uint8_t *mapped; /* the whole file, once it has been asked for */
};

static struct core *core_of(struct target *target) {
    return (struct core *)target;
}

static const struct mapping *first_of_file(const struct core *core, const struct mapping *mapping) {
    return core->firsts[mapping - core->target.mappings.items];
}

static bool read_dumped_head(const struct core *core, const struct mapping *first,
                             struct elf_head *head) {
    return !first->file_offset && core_file_read_head(&core->file, first->range.begin, head);
}

/* NULL if the mapping has no file that we can use. */
static const struct backing_file *backing_file(struct core *core, const struct mapping *mapping) {
    if (!mapping || !mapping->path || mapping->path[0] != '/')
        return NULL;
    /* The counters go on changing after the dump, and a later JVM may take the file's name. */
    if (strstr(mapping->path, "/hsperfdata_"))
        return NULL;
    const struct mapping *first = first_of_file(core, mapping);
    struct backing_file *file = address_map_get(&core->by_first_mapping, first->range.begin);
    if (file)
        return file->fd >= 0 ? file : NULL;

    const struct mapping *program = target_mapping_at(&core->target, core->file.entry_point);
    struct elf_head head;
    struct expected_file expected = {
        .path = first->path,
        .begin = first->range.begin,
        .is_program = program && program->path && strcmp(program->path, first->path) == 0,
        .head = read_dumped_head(core, first, &head) ? &head : NULL,
    };
    file = arena_alloc(&core->file.paths, sizeof *file);
    struct backing_file **slot = file ? ARRAY_PUSH(&core->backing_files) : NULL;
    if (!slot)
        return NULL;
    *slot = file;
    file->fd = find_mapped_file(&core->search, &expected);
    address_map_put(&core->by_first_mapping, first->range.begin, file);
    return file->fd >= 0 && elf_head_read(file->fd, &file->head) ? file : NULL;
}

/*
 * How many bytes from this offset of the file the loader maps read-only and never changes. With
 * large pages, the last page of code is also the first of the data, which it relocates.
 */
static uint64_t unchanging_bytes(const struct elf_head *head, uint64_t offset, uint64_t page_size) {
    uint64_t end = offset, next_writable = UINT64_MAX;
    Elf64_Phdr segment;
    for (size_t i = 0; elf_head_segment(head, i, &segment); i++) {
        uint64_t segment_end = segment.p_offset + segment.p_filesz;
        if (segment.p_type != PT_LOAD)
            continue;
        if (segment.p_flags & PF_W && offset < segment_end)
            next_writable = MIN(next_writable, segment.p_offset);
        else if (!(segment.p_flags & PF_W) && offset >= segment.p_offset)
            end = MAX(end, align_up(segment_end, page_size));
    }
    return offset < next_writable ? MIN(end, next_writable) - offset : 0;
}

static size_t read_from_backing_file(struct core *core, uint64_t address, void *buffer,
                                     size_t size) {
    const struct mapping *mapping = target_mapping_at(&core->target, address);
    const struct core_segment *segment = core_file_segment(&core->file, address);
    /* What was dumped and then cut off may have differed from the file. */
    bool was_dumped = (segment && address - segment->range.begin < segment->dumped) ||
                      core->file.snapshot_note.end;
    if (!mapping || !mapping->readable || (was_dumped && mapping->writable))
        return 0;
    pthread_mutex_lock(&core->files_lock);
    const struct backing_file *file = backing_file(core, mapping);
    pthread_mutex_unlock(&core->files_lock);
    if (!file)
        return 0;
    uint64_t offset = mapping->file_offset + (address - mapping->range.begin);
    size = MIN(size, mapping->range.end - address);
    if (was_dumped)
        size = MIN(size, unchanging_bytes(&file->head, offset, core->file.page_size));
    ssize_t result = size ? pread(file->fd, buffer, size, (off_t)offset) : 0;
    size_t done = (size_t)MAX(result, 0);
    /* A mapping goes on in zeros to the end of the file's last page. */
    size_t padding =
        done && done < size ? MIN(size - done, -(offset + done) % core->file.page_size) : 0;
    memset((char *)buffer + done, 0, padding);
    return done + padding;
}

void core_set_stand_in(struct target *target, struct span bytes) {
    core_of(target)->stand_in = bytes;
}

static size_t read_from_stand_in(const struct core *core, uint64_t address, void *buffer,
                                 size_t size) {
    size = MIN(size, core->stand_in.address + core->stand_in.done - address);
    return span_read(&core->stand_in, address, buffer, size) ? size : 0;
}

static void read_spans(struct target *target, struct span *spans, size_t count) {
    struct core *core = core_of(target);
    for (struct span *span = spans; span < spans + count; span++) {
        span->done = 0;
        for (size_t part = 1; part && span->done < span->size; span->done += part) {
            uint64_t address = span->address + span->done;
            char *buffer = (char *)span->buffer + span->done;
            size_t size = span->size - span->done;
            part = core_file_read(&core->file, address, buffer, size)
                       ?: read_from_backing_file(core, address, buffer, size) ?: read_from_stand_in(core, address, buffer, size);
        }
    }
}

static int open_mapped_file(struct target *target, const struct mapping *mapping) {
    const struct backing_file *file =
        backing_file(core_of(target), target_mapping_at(target, mapping->range.begin));
    return file ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0) : -1;
}

static int open_file(struct target *target, const char *path) {
    return open_regular_file_in_root(core_of(target)->search.root, path);
}

/* A core has only the name of the process. */
static const char *thread_name(struct target *target, int id, struct arena *arena) {
    const char *program = core_of(target)->file.program;
    return id == target->pid && *program ? text_from_utf8(arena, program, strlen(program)) : NULL;
}

static int own_thread_id(struct target *target, int id) {
    (void)target;
    return id;
}

static void destroy(struct target *target) {
    struct core *core = core_of(target);
    for (size_t i = 0; i < core->backing_files.count; i++)
        close_variable(&core->backing_files.items[i]->fd);
    free(core->backing_files.items);
    free(core->firsts);
    address_map_clear(&core->by_first_mapping);
    close_variable(&core->search.root);
    library_index_clear(&core->search.index);
    warnings_clear(&core->unheard);
    if (core->mapped && core->mapped != MAP_FAILED)
        munmap(core->mapped, core->file.size);
    core_file_close(&core->file);
    free(core);
}

static const struct target_operations OPERATIONS = {
    .read = read_spans,
    .update_mappings = target_never_changes,
    .check_alive = target_never_changes,
    .open_mapped_file = open_mapped_file,
    .open_file = open_file,
    .thread_name = thread_name,
    .own_thread_id = own_thread_id,
    .destroy = destroy,
};

struct span core_direct_span(struct target *target, uint64_t address) {
    struct core *core = core_of(target);
    const struct core_segment *segment =
        target->operations == &OPERATIONS ? core_file_segment(&core->file, address) : NULL;
    if (!segment || address - segment->range.begin >= segment->held)
        return (struct span){0};
    pthread_mutex_lock(&core->files_lock);
    uint8_t *mapped = core->mapped =
        core->mapped ?: mmap(NULL, core->file.size, PROT_READ, MAP_PRIVATE, core->file.fd, 0);
    pthread_mutex_unlock(&core->files_lock);
    return mapped == MAP_FAILED ? (struct span){0}
                                : (struct span){segment->range.begin, mapped + segment->offset,
                                                segment->held, segment->held};
}

bool core_has_holes(struct target *target) {
    const struct core_file *file = &core_of(target)->file;
    off_t hole = target->operations == &OPERATIONS ? lseek(file->fd, 0, SEEK_HOLE) : -1;
    /* gcore does not put pages at multiples of their size, so its holes are not pages. */
    return hole >= 0 && (uint64_t)hole < file->size && file->segments.count &&
           file->segments.items[0].offset % (4 * KIB) == 0;
}

struct range core_written_run(struct target *target, struct range range) {
    const struct core_file *file = &core_of(target)->file;
    const struct core_segment *segment =
        range_size(range) ? core_file_segment(file, range.begin) : NULL;
    uint64_t bias = segment ? segment->range.begin - segment->offset : 0;
    off_t data = segment ? lseek(file->fd, (off_t)(range.begin - bias), SEEK_DATA) : -1;
    off_t hole = data < 0 ? -1 : lseek(file->fd, data, SEEK_HOLE);
    return hole < 0 ? (struct range){0}
                    : (struct range){(uint64_t)data + bias, MIN((uint64_t)hole + bias, range.end)};
}

static bool add_mapping(struct core *core, struct mapping mapping) {
    const struct core_segment *segment = core_file_segment(&core->file, mapping.range.begin);
    uint32_t flags = segment ? segment->flags : PF_R;
    mapping.readable = flags & PF_R;
    mapping.writable = flags & PF_W;
    mapping.executable = flags & PF_X;
    struct mapping *slot = ARRAY_PUSH(&core->target.mappings);
    if (slot)
        *slot = mapping;
    return slot != NULL;
}

static bool list_mappings(struct core *core) {
    const mapping_list *files = &core->file.files;
    sort_by_address(files->items, files->count, sizeof *files->items);
    for (size_t i = 0; i < files->count; i++)
        if (!add_mapping(core, files->items[i]))
            return false;
    for (size_t i = 0; i < core->file.segments.count; i++) {
        struct range range = core->file.segments.items[i].range;
        const char *path = range.begin == core->file.vdso ? "[vdso]" : NULL;
        if (!find_containing(files->items, files->count, sizeof *files->items, range.begin) &&
            !add_mapping(core, (struct mapping){.range = range, .path = path}))
            return false;
    }
    sort_by_address(core->target.mappings.items, core->target.mappings.count,
                    sizeof(struct mapping));
    return true;
}

/* gcore leaves out a file's untouched mappings, and with them whether they were code. */
static bool was_code(const struct elf_head *head, const struct mapping *first,
                     const struct mapping *mapping) {
    Elf64_Phdr segment;
    for (size_t i = 0; elf_head_segment(head, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
            mapping->file_offset < segment.p_offset + segment.p_filesz &&
            mapping->file_offset + range_size(mapping->range) > segment.p_offset)
            return mapping != first || !segment.p_offset;
    return false;
}

static bool is_named_like_library(const char *path) {
    return ends_with(path, ".so") || (strstr(basename(path), ".so.") && !ends_with(path, ".cache"));
}

/* Every missing library is named at once, and not one by one as stacks need them. */
static void check_libraries(struct core *core) {
    for (size_t i = 0; i < core->target.mappings.count; i++) {
        struct mapping *mapping = &core->target.mappings.items[i];
        if (!mapping->path || mapping->path[0] != '/')
            continue;
        const struct mapping *first = first_of_file(core, mapping);
        if (mapping != first && core_file_segment(&core->file, mapping->range.begin))
            continue;
        struct elf_head head;
        bool has_head = read_dumped_head(core, first, &head);
        const struct backing_file *file =
            has_head || is_named_like_library(mapping->path) ? backing_file(core, mapping) : NULL;
        if ((has_head || file) && !core_file_segment(&core->file, mapping->range.begin))
            mapping->executable = was_code(file ? &file->head : &head, first, mapping);
    }
}

static uint64_t most_to_unpack(const uint8_t *first, size_t size) {
    return size >= SELFMAG && memcmp(first, ELFMAG, SELFMAG) == 0 ? UINT64_MAX : MAX_TEXT_SIZE;
}

bool core_input_open(const struct core_options *options, struct seekable_input *input,
                     struct error *error) {
    return seekable_input_open(input, options->path, options->watch, most_to_unpack, spare_memory(),
                               error);
}

static bool load(struct core *core, const struct seekable_input *input, struct error *error) {
    const struct core_options *options = &core->search.options;
    struct core_file *file = &core->file;
    if (!core_file_open(file, input, &core->target, error)) {
        if (input->damage.code)
            *error = input->damage;
        return false;
    }
    if (!library_search_open(&core->search, options, &core->target, core->search.warnings, error))
        return false;
    core->search.core = file;

    if (input->damage.code)
        warnings_add(core->search.warnings, "%s", input->damage.message);
    core->target.written = file->written;
    core->target.is_truncated = file->size < file->expected_size || input->damage.code;
    if (file->size < file->expected_size)
        warnings_add(core->search.warnings,
                     "%s is truncated: it has %" PRIu64 " of at least %" PRIu64 " bytes",
                     input->name, file->size, file->expected_size);
    if (!file->files.count)
        core_files_from_link_map(file, &core->search);
    if (file->snapshot_note.end)
        core->search.warnings = &core->unheard;
    if (!list_mappings(core) || !(core->firsts = find_first_mappings(&core->target)))
        return error_no_memory(error);
    check_libraries(core);
    return true;
}

struct target *core_open(const struct core_options *options, struct warnings *warnings,
                         struct error *error) {
    struct seekable_input own = {.fd = -1};
    if (!options->input && !core_input_open(options, &own, error))
        return NULL;
    AUTO_CLOSE __attribute__((unused)) int own_fd = own.fd;
    struct core *core = calloc(1, sizeof *core);
    if (!core) {
        error_no_memory(error);
        return NULL;
    }
    core->target.operations = &OPERATIONS;
    core->files_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    core->search = (struct library_search){.root = -1, .options = *options, .warnings = warnings};

    const struct seekable_input *input = options->input ?: &own;
    if (load(core, input, error))
        return core->file.snapshot_note.end
                   ? snapshot_open(&core->target, &core->file, input->name, error)
                   : &core->target;
    target_destroy(&core->target);
    return NULL;
}

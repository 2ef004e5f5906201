/* Opens the file of a snapshot, which has already been opened as the core that it also is. */
#include <errno.h>
#include <sys/mman.h>

#include "target/core/core_file.h"
#include "target/snapshot/snapshot.h"

static void *allocate(void *arena, size_t size) {
    return arena_alloc(arena, size);
}

static void keep(void *arena, void *block) {
    (void)arena, (void)block;
}

static bool add_piece(struct snapshot *snapshot, uint64_t address, const uint8_t *bytes,
                      size_t size) {
    struct span piece = {address, (void *)bytes, size, size};
    return !size || ARRAY_APPEND(&snapshot->pieces, &piece, 1);
}

static bool list_pieces(struct snapshot *snapshot, const struct core_file *file) {
    const SavedJvm *saved = snapshot->saved;
    struct cursor memory = cursor_over(saved->memory.data, saved->memory.len);
    uint64_t address = 0;
    for (size_t i = 0; i + 1 < saved->n_pieces && !memory.failed; i += 2) {
        uint64_t size = saved->pieces[i + 1];
        const uint8_t *bytes = cursor_take(&memory, size);
        address += saved->pieces[i];
        if (bytes && !add_piece(snapshot, address, bytes, size))
            return false;
        address += size;
    }
    for (size_t i = 0; i < file->segments.count; i++) {
        const struct core_segment *segment = &file->segments.items[i];
        if (segment->held &&
            !add_piece(snapshot, segment->range.begin,
                       (const uint8_t *)snapshot->file.buffer + segment->offset, segment->held))
            return false;
    }
    sort_by_address(snapshot->pieces.items, snapshot->pieces.count, sizeof(struct span));
    return true;
}

static bool load(struct snapshot *snapshot, const struct core_file *file, const char *name,
                 struct error *error) {
    void *bytes = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, file->fd, 0);
    if (bytes == MAP_FAILED)
        return error_set(error, ERROR_SYSTEM, "cannot read %s: %s", name, strerror(errno));
    snapshot->file = (struct span){.buffer = bytes, .size = file->size};
    struct cursor whole = cursor_over(bytes, file->size);
    cursor_take(&whole, file->snapshot_note.begin);
    struct cursor note = cursor_over(whole.next, MIN(whole.left, range_size(file->snapshot_note)));
    uint64_t version = cursor_number(&note, sizeof(uint32_t));
    if (version > SNAPSHOT_VERSION)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s is a snapshot of version %u, and this jhsdb-c reads only up to "
                         "version %u: open it with a newer one",
                         name, (unsigned)version, SNAPSHOT_VERSION);
    if (whole.left < range_size(file->snapshot_note))
        return error_set(error, ERROR_BAD_DATA, "%s is a snapshot that is cut short: copy it again",
                         name);
    snapshot->saved = saved_jvm__unpack(&(ProtobufCAllocator){allocate, keep, &snapshot->arena},
                                        note.left, note.next);
    if (!version || !snapshot->saved)
        return error_set(error, ERROR_BAD_DATA, "%s is a snapshot whose note is damaged", name);
    bool is_loaded = snapshot_load_saved(snapshot) && list_pieces(snapshot, file);
    snapshot->target.is_truncated |= snapshot->files->is_truncated;
    return is_loaded || error_no_memory(error);
}

struct target *snapshot_open(struct target *core, const struct core_file *file, const char *name,
                             struct error *error) {
    struct snapshot *snapshot = snapshot_create(core);
    if (snapshot && load(snapshot, file, name, error))
        return &snapshot->target;
    if (!snapshot)
        error_no_memory(error);
    target_destroy(snapshot ? &snapshot->target : core);
    return NULL;
}

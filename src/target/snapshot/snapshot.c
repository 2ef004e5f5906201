#include "target/snapshot/snapshot.h"

#include <elf.h>
#include <sys/mman.h>

#include "base/text.h"
#include "target/snapshot/recording.h"

const char *text_of_saved(struct arena *arena, const char *saved) {
    return *saved ? text_from_modified_utf8(arena, saved, strlen(saved)) : NULL;
}

char *saved_text(struct snapshot *snapshot, const char *text) {
    return (char *)arena_string(&snapshot->arena, text ?: "");
}

void *saved_message(struct snapshot *snapshot, const ProtobufCMessageDescriptor *type) {
    void *message = arena_alloc(&snapshot->arena, type->sizeof_message);
    if (message)
        protobuf_c_message_init(type, message);
    return message;
}

SavedThread *saved_thread(const struct target *target, int id) {
    return target->snapshot ? address_map_get(&target->snapshot->threads, (uint64_t)id) : NULL;
}

const char *snapshot_remedy(const struct snapshot *snapshot) {
    return snapshot->saved->has_heap ? "it has the heap and the VM's metadata, but no other memory"
                                     : "take one with --heap";
}

bool check_has_heap(const struct target *target, const char *what, struct error *error) {
    return !target->snapshot || target->snapshot->saved->has_heap ||
           error_set(error, ERROR_BAD_DATA, "the snapshot lacks %s: %s", what,
                     snapshot_remedy(target->snapshot));
}

/* As much as one source has. */
static size_t read_part(struct snapshot *snapshot, uint64_t address, uint8_t *buffer, size_t size) {
    const struct span *piece =
        find_at_or_before(snapshot->pieces.items, snapshot->pieces.count, sizeof *piece, address);
    if (piece && address - piece->address < piece->size) {
        size = MIN(size, piece->size - (address - piece->address));
        if (!piece->buffer)
            return target_read_span(snapshot->files, address, buffer, size).done;
        memcpy(buffer, (const uint8_t *)piece->buffer + (address - piece->address), size);
        return size;
    }
    if (snapshot->recording)
        return recording_read(snapshot->recording, address, buffer, size);
    const struct mapping *mapping = target_mapping_at(&snapshot->target, address);
    return mapping && mapping->path && !mapping->writable
               ? target_read_span(snapshot->files, address, buffer, size).done
               : 0;
}

static void read_spans(struct target *target, struct span *spans, size_t count) {
    for (struct span *span = spans; span < spans + count; span++) {
        span->done = 0;
        for (size_t part = 1; part && span->done < span->size; span->done += part)
            part = read_part(target->snapshot, span->address + span->done,
                             (uint8_t *)span->buffer + span->done, span->size - span->done);
        const struct mapping *mapping =
            span->size && !span->done ? target_mapping_at(target, span->address) : NULL;
        if (mapping && mapping->readable)
            target->snapshot->misses++;
    }
}

static int open_mapped_file(struct target *target, const struct mapping *mapping) {
    struct target *files = target->snapshot->files;
    return files->operations->open_mapped_file(files, mapping);
}

static int open_file(struct target *target, const char *path) {
    struct target *files = target->snapshot->files;
    return files->operations->open_file(files, path);
}

static const char *thread_name(struct target *target, int id, struct arena *arena) {
    const SavedThread *thread = saved_thread(target, id);
    return thread ? text_of_saved(arena, thread->name) : NULL;
}

static int own_thread_id(struct target *target, int id) {
    const SavedThread *thread = saved_thread(target, id);
    return thread ? thread->own_id : id;
}

static void destroy(struct target *target) {
    struct snapshot *snapshot = target->snapshot;
    if (snapshot->file.buffer)
        munmap(snapshot->file.buffer, snapshot->file.size);
    if (snapshot->recording)
        recording_destroy(snapshot->recording);
    else
        target_destroy(snapshot->files);
    free(snapshot->pieces.items);
    address_map_clear(&snapshot->threads);
    arena_clear(&snapshot->arena);
    free(snapshot);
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

struct snapshot *snapshot_create(struct target *files) {
    struct snapshot *snapshot = calloc(1, sizeof *snapshot);
    if (!snapshot)
        return NULL;
    snapshot->files = files;
    snapshot->target = (struct target){&OPERATIONS, files->arch, .last_signal = files->last_signal,
                                       .snapshot = snapshot};
    if ((snapshot->saved = saved_message(snapshot, &saved_jvm__descriptor)))
        return snapshot;
    free(snapshot);
    return NULL;
}

static struct target_thread thread_of(const SavedThread *saved) {
    struct target_thread thread = {
        .id = saved->id,
        .stopped = saved->capture == SAVED_THREAD__CAPTURE__CAPTURE_STOPPED,
        .asleep = saved->capture == SAVED_THREAD__CAPTURE__CAPTURE_ASLEEP,
        .left_running = saved->capture == SAVED_THREAD__CAPTURE__CAPTURE_RUNNING ||
                        saved->capture == SAVED_THREAD__CAPTURE__CAPTURE_SAMPLED,
        .call_number = saved->call_number,
        .blocked_in = {.is_known = saved->n_call_arguments > 0, .number = saved->call_number},
        .registers.pc = saved->pc,
        .thread_pointer = saved->thread_pointer,
        .cpu_ns = saved->cpu_ns,
        .vector_granules = saved->vector_granules};
    for (unsigned number = 0, next = 0; number < MAX_REGISTERS && next < saved->n_registers;
         number++)
        if (saved->known_registers >> number & 1)
            register_set(&thread.registers, number, saved->registers[next++]);
    for (size_t i = 0; i < MIN(saved->n_status_registers, MAX_STATUS_REGISTERS); i++)
        thread.status_registers[i] = saved->status_registers[i];
    for (size_t i = 0; i < MIN(saved->n_call_arguments, COUNT_OF(thread.blocked_in.arguments)); i++)
        thread.blocked_in.arguments[i] = saved->call_arguments[i];
    return thread;
}

static struct mapping mapping_of(const SavedMapping *saved) {
    return (struct mapping){{saved->begin, saved->begin + saved->size},
                            saved->file_offset,
                            *saved->path ? saved->path : NULL,
                            .readable = saved->flags & PF_R,
                            .writable = saved->flags & PF_W,
                            .executable = saved->flags & PF_X,
                            .deleted = saved->is_deleted};
}

bool snapshot_load_saved(struct snapshot *snapshot) {
    const SavedJvm *saved = snapshot->saved;
    struct target *target = &snapshot->target;
    target->pid = saved->pid;
    target->written = saved->time_ns / 1000000000;
    target->written_ns = saved->time_ns % 1000000000;
    target->can.tell_own_ids = saved->has_own_ids;
    target->signature_mask = saved->signature_mask;
    target->is_truncated = saved->was_truncated;
    target->threads.count = target->mappings.count = 0;
    for (size_t i = 0; i < MIN(saved->n_threads, MAX_THREADS); i++) {
        struct target_thread thread = thread_of(saved->threads[i]);
        /* The kernel does not list those, and they are found among the JVM's own. */
        bool is_listed = saved->threads[i]->capture != SAVED_THREAD__CAPTURE__CAPTURE_NONE &&
                         saved->threads[i]->capture != SAVED_THREAD__CAPTURE__CAPTURE_ENDED;
        if ((is_listed && !ARRAY_APPEND(&target->threads, &thread, 1)) ||
            !address_map_put(&snapshot->threads, (uint64_t)thread.id, saved->threads[i]))
            return false;
    }
    for (size_t i = 0; i < saved->n_mappings; i++) {
        struct mapping mapping = mapping_of(saved->mappings[i]);
        if (range_size(mapping.range) && !ARRAY_APPEND(&target->mappings, &mapping, 1))
            return false;
    }
    sort_by_address(target->mappings.items, target->mappings.count, sizeof(struct mapping));
    return true;
}

#include "target/target.h"

struct span target_read_span(struct target *target, uint64_t address, void *buffer, size_t size) {
    struct span span = {.address = address, .buffer = buffer, .size = size};
    target->operations->read(target, &span, 1);
    return span;
}

bool target_read(struct target *target, uint64_t address, void *buffer, size_t size) {
    return target_read_span(target, address, buffer, size).done == size;
}

bool span_read(const struct span *span, uint64_t address, void *buffer, size_t size) {
    uint64_t offset = address - span->address;
    if (offset >= span->done || size > span->done - offset)
        return false;
    memcpy(buffer, (const uint8_t *)span->buffer + offset, size);
    return true;
}

static bool read_from_span(void *span, uint64_t address, void *buffer, size_t size) {
    return span_read(span, address, buffer, size);
}

struct reader span_reader(struct span *span) {
    return (struct reader){read_from_span, span};
}

static bool read_from_target(void *target, uint64_t address, void *buffer, size_t size) {
    return target_read(target, address, buffer, size);
}

struct reader target_reader(struct target *target) {
    return (struct reader){read_from_target, target};
}

void target_infer_signature_mask(struct target *target, uint64_t capabilities,
                                 uint64_t highest_address) {
    if (!target->signature_mask && (capabilities & target->arch->signing_capability))
        target->signature_mask =
            target->arch->signable_bits & ~(UINT64_MAX >> __builtin_clzll(highest_address | 1));
}

const struct mapping *target_mapping_at(const struct target *target, uint64_t address) {
    return find_containing(target->mappings.items, target->mappings.count, sizeof(struct mapping),
                           address);
}

bool target_has_code_at(const struct target *target, uint64_t address) {
    const struct mapping *mapping = target_mapping_at(target, address);
    return mapping && mapping->executable;
}

bool check_thread_count(const struct target *target, size_t count, struct error *error) {
    return count <= MAX_THREADS ||
           error_set(error, ERROR_UNSUPPORTED, "process %d has %zu threads; the limit is %d",
                     target->pid, count, MAX_THREADS);
}

void target_load_optional_set(struct target *target, struct target_thread *thread, uint32_t type,
                              struct cursor content) {
    /* The mask for instructions and the vector length in bytes are each in the second word. */
    if (type != target->arch->thread_pointer_set)
        cursor_take(&content, WORD);
    uint64_t word = cursor_number(&content, WORD);
    if (!type || content.failed)
        return;
    if (type == target->arch->thread_pointer_set)
        thread->thread_pointer = word;
    else if (type == target->arch->signature_mask_set)
        target->signature_mask = word;
    else if (type == target->arch->vector_length_set)
        thread->vector_granules = (uint16_t)word / WORD;
}

bool cut_deleted_mark(char *path) {
    static const char MARK[] = " (deleted)";
    bool marked = ends_with(path, MARK);
    if (marked)
        path[strlen(path) - strlen(MARK)] = '\0';
    return marked;
}

bool target_never_changes(struct target *target, struct error *error) {
    (void)target, (void)error;
    return true;
}

void target_destroy(struct target *target) {
    if (!target)
        return;
    if (target->can.run)
        target->operations->resume(target);
    free(target->mappings.items);
    free(target->threads.items);
    target->operations->destroy(target);
}

bool target_omits(const struct target *target, uint64_t address) {
    return !target->can.read_all_memory && target_mapping_at(target, address);
}

#include "hotspot/threads/stack_chunks.h"

#include "hotspot/objects/objects.h"

#define MAX_CHUNKS 100000
#define MAX_CHUNK_BYTES (256 * MIB)
/* Positions in STACKCHUNK_INJECTED_FIELDS (continuationJavaClasses.hpp). */
#define CHUNK_FLAGS_POSITION 1
#define CHUNK_LOCK_STACK_SIZE_POSITION 4
#define CHUNK_HAS_BITMAP 16 /* FLAG_HAS_BITMAP in stackChunkOop.hpp */

/* In words. Early updates of JDK 21 keep the size of the oldest frame's arguments instead. */
static int64_t chunk_bottom(struct view *view, uint64_t chunk) {
    return number_at(view, chunk, "bottom")
               ?: number_at(view, chunk, "size") - number_at(view, chunk, "argsize");
}

static bool is_empty(struct view *view, uint64_t chunk) {
    return number_at(view, chunk, "sp") >= chunk_bottom(view, chunk);
}

/* A chunk's references are compressed once it has a bitmap (stackChunkOop.cpp). */
static bool has_narrow_oops(struct view *view, uint64_t chunk) {
    uint8_t flags = 0;
    if (!view->jvm->chunk_flags_offset)
        view->jvm->chunk_flags_offset =
            class_injected_field(view, object_class(view, chunk), CHUNK_FLAGS_POSITION).offset;
    memory_read(&view->memory, chunk + view->jvm->chunk_flags_offset, &flags, 1);
    return view->layout->compressed_oops && flags & CHUNK_HAS_BITMAP;
}

/* NULL if it cannot be read. */
static struct frozen_chunk *copy_chunk(struct view *view, uint64_t chunk, struct arena *arena) {
    uint64_t words = chunk + class_instance_size(view, object_class(view, chunk));
    struct range used = {words + ((uint64_t)number_at(view, chunk, "sp") - 2) * WORD,
                         words + (uint64_t)number_at(view, chunk, "size") * WORD};
    struct frozen_chunk copy = {.bytes = {used.begin, NULL, range_size(used), range_size(used)},
                                .end = words + (uint64_t)chunk_bottom(view, chunk) * WORD,
                                .has_narrow_oops = has_narrow_oops(view, chunk)};
    if (used.begin < words || copy.end > used.end || copy.bytes.size > MAX_CHUNK_BYTES)
        return NULL;
    copy.bytes.buffer = arena_alloc(arena, copy.bytes.size);
    return copy.bytes.buffer &&
                   memory_read(&view->memory, used.begin, copy.bytes.buffer, copy.bytes.size)
               ? arena_copy(arena, &copy, sizeof copy)
               : NULL;
}

struct frozen_stack frozen_chunk_read(struct view *view, uint64_t chunk, struct arena *arena) {
    if (is_empty(view, chunk))
        return (struct frozen_stack){0};
    const struct frozen_chunk *copy = copy_chunk(view, chunk, arena);
    return (struct frozen_stack){copy, !copy};
}

struct frozen_stack frozen_stack_read(struct view *view, uint64_t thread_object,
                                      struct arena *arena) {
    struct frozen_stack stack = {0};
    const struct frozen_chunk **link = &stack.newest;
    struct word next = object_get(view, object_get(view, word_of(thread_object), "cont"), "tail");
    for (size_t count = 0; !is_null(next) && !stack.is_damaged;
         next = object_get(view, next, "parent")) {
        uint64_t chunk = next.value;
        stack.is_damaged =
            !chunk || ++count > MAX_CHUNKS || arena->size > 2 * MAX_CHUNK_BYTES ||
            !class_is_named(view, object_class(view, chunk), "jdk/internal/vm/StackChunk");
        if (stack.is_damaged || is_empty(view, chunk))
            continue;
        struct frozen_chunk *copy = copy_chunk(view, chunk, arena);
        stack.is_damaged = !copy;
        *link = copy;
        link = copy ? &copy->older : link;
    }
    return stack;
}

/* Injected fields have no readable names, so trust lockStackSize only if it is a byte, as flags is.
 */
static uint32_t find_lock_stack_size(struct view *view, uint64_t klass) {
    struct field_record size = class_injected_field(view, klass, CHUNK_LOCK_STACK_SIZE_POSITION),
                        flags = class_injected_field(view, klass, CHUNK_FLAGS_POSITION);
    return size.signature_index == flags.signature_index ? size.offset : 0;
}

bool may_have_frozen_lock_stack(struct view *view, uint64_t thread_object) {
    if (!view->layout->field.thread_owner_id.size) /* then a monitor pins its owner */
        return false;
    uint64_t chunk = object_at(view, object_at(view, thread_object, "cont"), "tail");
    if (!chunk)
        return false;
    if (!view->jvm->chunk_locks_offset)
        view->jvm->chunk_locks_offset = find_lock_stack_size(view, object_class(view, chunk));
    uint8_t size;
    return !view->jvm->chunk_locks_offset ||
           !memory_read(&view->memory, chunk + view->jvm->chunk_locks_offset, &size, 1) || size;
}

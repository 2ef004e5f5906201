#include "hotspot/threads/stack_chunks.h"

#include "hotspot/objects/objects.h"

#define MAX_CHUNKS 100000
#define MAX_CHUNK_BYTES (256 * MIB)
/* A thaw takes a few frames, or a whole chunk of under 500 words (Thaw::thaw_fast). */
#define MAX_THAWED_WORDS 1024
#define ENTRY_CONTINUATION_OFFSET (2 * WORD) /* _cont in continuationEntry.hpp */
/* Positions in STACKCHUNK_INJECTED_FIELDS (continuationJavaClasses.hpp). */
#define CHUNK_OWNER_POSITION 0
#define CHUNK_FLAGS_POSITION 1
#define CHUNK_PC_POSITION 2
#define CHUNK_LOCK_STACK_SIZE_POSITION 4
/* FLAG_GC_MODE and FLAG_HAS_BITMAP in stackChunkOop.hpp. A bitmap means compressed references. */
#define CHUNK_SEEN_BY_GC 8
#define CHUNK_HAS_BITMAP 16

/* In words. Early updates of JDK 21 keep the size of the oldest frame's arguments instead. */
static int64_t chunk_bottom(struct view *view, uint64_t chunk) {
    return number_at(view, chunk, "bottom")
               ?: number_at(view, chunk, "size") - number_at(view, chunk, "argsize");
}

static bool is_empty(struct view *view, uint64_t chunk) {
    return number_at(view, chunk, "sp") >= chunk_bottom(view, chunk);
}

static uint64_t injected_place(struct view *view, uint64_t chunk, unsigned position,
                               uint32_t *offset) {
    if (!*offset)
        *offset = class_injected_field(view, object_class(view, chunk), position).offset;
    return chunk + *offset;
}

static uint8_t chunk_flags(struct view *view, uint64_t chunk) {
    uint8_t flags = 0;
    memory_read(&view->memory,
                injected_place(view, chunk, CHUNK_FLAGS_POSITION, &view->jvm->chunk_flags_offset),
                &flags, 1);
    return flags;
}

/* With up to `margin` more words below its sp. NULL if it cannot be read. */
static struct frozen_chunk *copy_chunk(struct view *view, uint64_t chunk, int64_t margin,
                                       struct arena *arena) {
    uint64_t words = chunk + class_instance_size(view, object_class(view, chunk));
    int64_t sp = number_at(view, chunk, "sp");
    struct range used = {words + (uint64_t)MAX(sp - 2 - margin, 0) * WORD,
                         words + (uint64_t)number_at(view, chunk, "size") * WORD};
    uint64_t pc_place = injected_place(view, chunk, CHUNK_PC_POSITION, &view->jvm->chunk_pc_offset);
    uint8_t flags = chunk_flags(view, chunk);
    struct frozen_chunk copy = {.bytes = {used.begin, NULL, range_size(used), range_size(used)},
                                .sp = words + (uint64_t)sp * WORD,
                                .end = words + (uint64_t)chunk_bottom(view, chunk) * WORD,
                                .pc = memory_pointer(&view->memory, pc_place),
                                .has_narrow_oops =
                                    view->layout->compressed_oops && flags & CHUNK_HAS_BITMAP,
                                .is_seen_by_gc = flags & CHUNK_SEEN_BY_GC,
                                .is_empty = is_empty(view, chunk)};
    if (sp < 2 || copy.end > used.end || copy.bytes.size > MAX_CHUNK_BYTES)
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
    const struct frozen_chunk *copy = copy_chunk(view, chunk, 0, arena);
    return (struct frozen_stack){.newest = copy, .is_damaged = !copy};
}

static uint64_t last_copy(struct view *view, uint64_t object) {
    return copy_in_mark(memory_pointer(&view->memory, object)) ?: object;
}

/* While a collection compacts the heap, a reference may lead to another object of the same class.
 */
static bool is_chunk_of(struct view *view, uint64_t chunk, uint64_t continuation) {
    if (!class_is_named(view, object_class(view, chunk), "jdk/internal/vm/StackChunk"))
        return false;
    if (!view->is_collecting)
        return true;
    uint64_t owner = object_in_slot(
        view, injected_place(view, chunk, CHUNK_OWNER_POSITION, &view->jvm->chunk_owner_offset));
    return last_copy(view, owner) == last_copy(view, continuation);
}

static struct frozen_stack read_chunks(struct view *view, struct word continuation, bool is_mounted,
                                       struct arena *arena) {
    struct frozen_stack stack = {0};
    const struct frozen_chunk **link = &stack.newest;
    struct word next = object_get(view, continuation, "tail");
    for (size_t count = 0; !is_null(next) && !stack.is_damaged;
         next = object_get(view, next, "parent")) {
        uint64_t chunk = next.value = object_with_class(view, next.value);
        stack.is_damaged = !chunk || ++count > MAX_CHUNKS || arena->size > 2 * MAX_CHUNK_BYTES ||
                           !is_chunk_of(view, chunk, continuation.value);
        bool may_be_thawing = is_mounted && count == 1;
        if (stack.is_damaged || (is_empty(view, chunk) && !may_be_thawing))
            continue;
        struct frozen_chunk *copy =
            copy_chunk(view, chunk, may_be_thawing ? MAX_THAWED_WORDS : 0, arena);
        stack.tail = may_be_thawing ? copy : stack.tail;
        if (is_empty(view, chunk))
            continue;
        stack.is_damaged = !copy;
        *link = copy;
        link = copy ? &copy->older : link;
    }
    return stack;
}

struct frozen_stack frozen_stack_read(struct view *view, uint64_t thread_object,
                                      struct arena *arena) {
    return read_chunks(view, object_get(view, word_of(thread_object), "cont"), false, arena);
}

/* Where _cont_entry is not exported: apart from the anchor, no other field leads to the entry. */
static uint32_t find_entry_offset(struct view *view, const struct java_thread *carrier,
                                  uint64_t continuation) {
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t anchor_sp = field->thread_anchor.place + field->anchor_sp.place;
    uint32_t found = 0, count = 0;
    for (uint32_t offset = 0; offset < view->layout->size.java_thread; offset += WORD) {
        uint64_t entry = memory_pointer(&view->memory, carrier->address + offset);
        if (offset == anchor_sp || !range_contains(carrier->stack, entry))
            continue;
        /* Generational ZGC leaves the references on a stack uncoloured. */
        uint64_t reference = memory_pointer(&view->memory, entry + ENTRY_CONTINUATION_OFFSET);
        if (reference == continuation || object_now(view, reference) == continuation) {
            found = offset;
            count++;
        }
    }
    return count == 1 ? found : 0;
}

static uint64_t innermost_entry(struct view *view, const struct java_thread *carrier,
                                uint64_t continuation) {
    uint32_t *offset = &view->jvm->continuation_entry_offset;
    if (!*offset)
        *offset = (uint32_t)view->layout->field.thread_continuation_entry.place;
    if (!*offset && continuation && !view->is_collecting)
        *offset = find_entry_offset(view, carrier, continuation);
    return *offset ? memory_pointer(&view->memory, carrier->address + *offset) : 0;
}

struct frozen_stack mounted_stack_read(struct view *view, const struct java_thread *carrier,
                                       uint64_t thread_object, struct arena *arena) {
    struct word continuation = object_get(view, word_of(thread_object), "cont");
    continuation.value = object_with_class(view, continuation.value);
    struct frozen_stack stack = read_chunks(view, continuation, true, arena);
    stack.entry = innermost_entry(view, carrier, continuation.value);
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

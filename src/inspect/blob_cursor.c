#include "inspect/blob_cursor.h"

#include <inttypes.h>

/* code_cache_next passes over a damaged blob as it does over free space. */
static void look_for_damage(struct jvm *jvm, const struct code_heap *heap, struct range segments,
                            struct blob_cursor *cursor) {
    for (uint64_t segment = segments.begin; !cursor->lost && segment < segments.end; segment++) {
        uint64_t address = heap->reserved.begin + (segment << heap->segment_shift);
        uint8_t back = 0;
        bool damaged = false;
        if (!memory_read(&jvm->memory, heap->map + segment, &back, 1) || !back)
            code_cache_find(jvm, address, &damaged);
        cursor->lost = damaged ? address : 0;
    }
}

struct blob *next_blob(struct jvm *jvm, struct blob_cursor *cursor) {
    for (; cursor->heap < jvm->code_heap_count; cursor->heap++, cursor->position = 0) {
        const struct code_heap *heap = &jvm->code_heaps[cursor->heap];
        uint64_t first = cursor->position;
        struct blob *blob = code_cache_next(jvm, heap, &cursor->position);
        /* In a running JVM, a blob that is being built looks the same. */
        if (!jvm->memory.target->is_live)
            look_for_damage(jvm, heap, (struct range){first, cursor->position + !blob}, cursor);
        if (blob) {
            cursor->found++;
            return blob;
        }
    }
    return NULL;
}

bool all_blobs_read(const struct blob_cursor *cursor, struct error *error) {
    if (cursor->lost)
        return error_set(error, ERROR_BAD_DATA,
                         "parts of the code cache cannot be read, the first at 0x%016" PRIx64,
                         cursor->lost);
    return cursor->found || error_set(error, ERROR_BAD_DATA, "the code cache cannot be read");
}

#include "hotspot/code/blob_cursor.h"

#include <inttypes.h>

/* code_cache_next passes over a damaged blob as it does over free space. */
static void look_for_damage(struct view *view, const struct code_heap *heap, struct range segments,
                            struct blob_cursor *cursor) {
    for (uint64_t segment = segments.begin; !cursor->lost && segment < segments.end; segment++) {
        uint64_t address = heap->reserved.begin + (segment << heap->segment_shift);
        uint8_t back = 0;
        bool damaged = false;
        if (!memory_read(&view->memory, heap->map + segment, &back, 1) || !back)
            code_cache_find(view, address, &damaged);
        cursor->lost = damaged ? address : 0;
    }
}

struct blob *next_blob(struct view *view, struct blob_cursor *cursor) {
    for (; cursor->heap < view->jvm->code_heap_count; cursor->heap++, cursor->position = 0) {
        const struct code_heap *heap = &view->jvm->code_heaps[cursor->heap];
        uint64_t first = cursor->position;
        struct blob *blob = code_cache_next(view, heap, &cursor->position);
        /* In a running JVM, a blob that is being built looks the same. */
        if (!view->memory.target->can.read_all_memory)
            look_for_damage(view, heap, (struct range){first, cursor->position + !blob}, cursor);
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

#include "hotspot/recovery/segment_maps.h"

#include "hotspot/code/code_cache.h"

size_t rebuild_segment_map(struct view *view, const struct code_heap *heap, uint64_t **map) {
    const struct layout *layout = view->layout;
    struct vm_field block_length =
        layout_describe(layout, vmstructs_field(&layout->tables, "HeapBlock::Header::_length"));
    struct range committed = {heap->reserved.begin,
                              MIN(committed_end(view, heap), heap->reserved.end)};
    uint64_t count = range_size(committed) >> heap->segment_shift;
    uint8_t last;
    if (!count || heap->segment_shift < 4 || !block_length.size ||
        memory_read(&view->memory, heap->map + count - 1, &last, 1))
        return 0;
    size_t words = align_up(count, WORD) / WORD;
    uint8_t *bytes = (uint8_t *)(*map = calloc(words, WORD));
    /* Where the code is lost too, zeros lead to blocks that cannot be read, as is right. */
    for (uint64_t at = 0; bytes && at < count;) {
        struct word length =
            view_read(view, committed.begin + (at << heap->segment_shift), block_length);
        if (is_null(length))
            memset(bytes + at, FREE_SEGMENT, count - at);
        if (!length.value || length.value > count - at)
            break;
        for (uint64_t i = 0; i < length.value; i++)
            bytes[at++] = (uint8_t)MIN(i, FREE_SEGMENT - 1);
    }
    return bytes ? words : 0;
}

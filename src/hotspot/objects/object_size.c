#include "hotspot/objects/object_size.h"

#include "hotspot/layout/heap_layout.h"
#include "hotspot/objects/objects.h"

#define WORD_SHIFT 3

static bool count_words_at(struct class_shape *shape, uint64_t offset) {
    shape->count_offset = (uint8_t)offset;
    shape->unit_shift = WORD_SHIFT;
    return offset && offset <= OBJECT_HEAD_BYTES - sizeof(uint32_t);
}

bool class_shape_read(struct view *view, uint64_t klass, struct class_shape *shape) {
    const struct layout *layout = view->layout;
    if (klass % WORD || !is_class(view, klass))
        return false;
    int32_t helper = class_layout_helper(view, klass);
    const char *name = class_name(view, klass);
    *shape = (struct class_shape){.klass = klass,
                                  .is_filler = starts_with(name + (starts_with(name, "[L") ? 2 : 0),
                                                           "jdk/internal/vm/Filler")};
    if (helper < 0) {
        shape->fixed = (uint32_t)array_header_size(view, klass);
        shape->count_offset = array_length_offset(view);
        shape->unit_shift = (uint8_t)(helper >> (layout->constant.element_size_shift & 31) &
                                      layout->constant.element_size_mask);
        shape->holds_no_references = class_is_primitive_array(view, klass);
        return shape->fixed > shape->count_offset && shape->unit_shift <= WORD_SHIFT;
    }
    if (klass == view_pointer(view, 0, layout->field.mirror_class))
        return count_words_at(shape,
                              view_pointer(view, 0, size_layout_of(layout)->mirror_words_offset));
    shape->fixed = (uint32_t)helper & ~(uint32_t)layout->constant.irregular_instance;
    if (helper & layout->constant.irregular_instance &&
        strcmp(name, "jdk/internal/vm/StackChunk") == 0) {
        shape->bits_per_unit = layout->compressed_oops ? 2 : 1;
        return count_words_at(shape, class_field(view, klass, "size").offset);
    }
    return shape->fixed && shape->fixed % WORD == 0;
}

uint64_t object_size(struct view *view, uint64_t object) {
    struct class_shape shape;
    uint32_t units = 0;
    if (!class_shape_read(view, object_class(view, object), &shape) ||
        (shape.count_offset &&
         !memory_read(&view->memory, object + shape.count_offset, &units, sizeof units)) ||
        units > INT32_MAX)
        return 0;
    return align_up(shape_size(&shape, units), object_alignment(view->layout, &view->memory));
}

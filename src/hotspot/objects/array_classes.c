#include "hotspot/objects/array_classes.h"

#include "hotspot/layout/layout_part.h"

#define ARRAY_CLASS_FIELDS(X) X(size, OPTIONAL, "ObjArrayKlass")
LAYOUT_PART(array_class_layout, ARRAY_CLASS_FIELDS)

/* The unexported link to it is the last word of an ObjArrayKlass (objArrayKlass.hpp in JDK 28). */
uint64_t class_refined(struct view *view, uint64_t klass) {
    const struct layout *layout = view->layout;
    if (layout->constant.reference_array_kind < 0 || !class_is_array(view, klass))
        return klass;
    uint64_t link = klass + array_class_layout_of(layout)->size.place - WORD;
    uint64_t refined = memory_pointer(&view->memory, link);
    return class_is_of_kind(view, refined, layout->constant.reference_array_kind) &&
                   view_pointer(view, refined, layout->field.class_super) == klass
               ? refined
               : klass;
}

#include "vm/class_layout.h"

/* A pointer that is not exported, by its distance in words from a field that is. */
static struct vm_field beside(struct vm_field known, int words) {
    return (struct vm_field){.place = known.place + (uint64_t)words * WORD,
                             .size = known.size ? WORD : 0};
}

struct class_links class_links_of(struct layout *layout) {
    if (!layout->field.single_code_heap.size)
        return (struct class_links){layout->field.loader_data_classes,
                                    layout->field.class_next_link};
    return (struct class_links){beside(loader_layout_of(layout)->next, -4),
                                beside(layout->field.class_sibling, 1)};
}

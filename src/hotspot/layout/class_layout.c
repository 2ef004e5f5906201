#include "hotspot/layout/class_layout.h"

/* A pointer that is not exported, by its distance in words from a field that is. */
static struct vm_field beside(struct vm_field known, int words) {
    return (struct vm_field){.place = known.place + (uint64_t)words * WORD,
                             .size = known.size ? WORD : 0};
}

struct class_links class_links_of(const struct layout *layout) {
    if (!layout->field.single_code_heap.size)
        return (struct class_links){layout->field.loader_data_classes,
                                    layout->field.class_next_link};
    /* JDK 8 exports neither _klasses (classLoaderData.hpp) nor _next_link (klass.hpp). */
    return (struct class_links){beside(loader_layout_of(layout)->next, -4),
                                beside(layout->field.class_sibling, 1)};
}

static struct vm_field short_at(uint64_t offset) {
    return (struct vm_field){.place = offset, .size = sizeof(uint16_t)};
}

/*
 * Each new attribute added a word to InstanceKlass, between _inner_classes and
 * _source_debug_extension (instanceKlass.hpp). The fixed offsets follow annotations.hpp and
 * recordComponent.hpp, where JDK 25 no longer has the _attributes_count of JDK 21.
 */
struct attribute_layout attribute_layout_of(const struct layout *layout) {
    enum { NO_NESTS = 1, NESTS = 3, RECORDS = 4, SEALED_CLASSES = 5 };
    const struct class_layout *class = class_layout_of(layout);
    uint64_t words = (class->debug_extension.place - class->inner_classes.place) / WORD;
    bool host_follows_itable =
        class->nest_host.size || class->static_oop_count.place == class->itable_length.place + WORD;
    if (words > NO_NESTS && !host_follows_itable)
        words--;
    bool counts_attributes = !class->nest_host.size;
    struct attribute_layout found = {
        .is_known = words == NO_NESTS || (words >= NESTS && words <= SEALED_CLASSES),
        .on_class = word_at(0),
        .on_fields = word_at(WORD),
        .on_class_types = word_at(2 * WORD),
        .on_field_types = word_at(3 * WORD),
        .on_component = word_at(0),
        .on_component_types = word_at(WORD),
        .component_name = short_at(2 * WORD),
        .component_signature = short_at(2 * WORD + 2),
        .component_generic = short_at(2 * WORD + (counts_attributes ? 6 : 4)),
    };
    if (!found.is_known || words == NO_NESTS)
        return found;
    found.nest_members = beside(class->inner_classes, 1);
    found.nest_host = class->nest_host.size ? class->nest_host
                      : host_follows_itable ? short_at(class->itable_length.place + 4)
                                            : short_at(class->inner_classes.place + 2 * WORD);
    if (words >= RECORDS)
        found.record_components = beside(class->debug_extension, -1);
    if (words >= SEALED_CLASSES)
        found.permitted_subclasses = beside(class->debug_extension, -2);
    return found;
}

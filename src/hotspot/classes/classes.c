#include "hotspot/classes/classes.h"

#include "base/text.h"
#include "hotspot/layout/class_layout.h"
#include "hotspot/layout/class_size_layout.h"
#include "hotspot/layout/known_names.h"

#define MAX_CLASSES 1000000

struct stream jvm_stream(struct view *view, struct range bytes) {
    return (struct stream){.memory = memory_reader(&view->memory),
                           .left = bytes,
                           .excluded_byte = view->layout->quirks.excluded_stream_byte};
}

const char *symbol_text(struct view *view, uint64_t symbol) {
    const char *text = address_map_get(&view->decoded->symbols, symbol);
    if (text)
        return text;
    size_t length = view_pointer(view, symbol, view->layout->quirks.symbol_length);
    AUTO_FREE char *bytes = length ? malloc(length) : NULL;
    /* Modified UTF-8 has no zero byte, which makes a cheap test for a stray pointer. */
    if (!bytes ||
        !memory_read(&view->memory, symbol + view->layout->field.symbol_body.place, bytes,
                     length) ||
        memchr(bytes, 0, length))
        return NULL;
    text = text_from_modified_utf8(view->arena, bytes, length);
    address_map_put(&view->decoded->symbols, symbol, text);
    return text;
}

const char *pool_text(struct view *view, uint64_t pool, uint64_t index) {
    if (!index || index >= view_pointer(view, pool, view->layout->field.pool_length))
        return NULL;
    uint64_t slot = pool + view->layout->size.constant_pool + index * WORD;
    return symbol_text(view, memory_pointer(&view->memory, slot) & ~(uint64_t)1);
}

const char *class_name(struct view *view, uint64_t klass) {
    return symbol_text(view, view_pointer(view, klass, view->layout->field.class_name));
}

const char *class_java_name(struct view *view, uint64_t klass) {
    const char *internal = class_name(view, klass);
    char *name = internal ? arena_copy(view->arena, internal, strlen(internal) + 1) : NULL;
    for (char *slash = name; slash && (slash = strchr(slash, '/'));)
        *slash = '.';
    /* Java writes a hidden class's '+' as '/' (convert_hidden_name_to_java in klass.cpp). */
    char *suffix = name ? strrchr(name, '+') : NULL;
    if (suffix && starts_with(suffix, PART_HIDDEN_CLASS))
        *suffix = '/';
    return name;
}

bool class_is_named(struct view *view, uint64_t klass, const char *name) {
    return strcmp(class_name(view, klass) ?: "", name) == 0;
}

static uint64_t search_classes(struct view *view, uint64_t klass, struct vm_field next,
                               const char *name) {
    for (size_t i = 0; klass && i < MAX_CLASSES; i++, klass = view_pointer(view, klass, next))
        if (class_is_named(view, klass, name))
            return klass;
    return 0;
}

uint64_t class_subclass_named(struct view *view, uint64_t klass, const char *name) {
    const typeof(view->layout->field) *field = &view->layout->field;
    return search_classes(view, view_pointer(view, klass, field->class_subclass),
                          field->class_sibling, name);
}

uint64_t class_beside(struct view *view, uint64_t neighbour, const char *name) {
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t loader = view_pointer(view, neighbour, field->class_loader_data);
    struct class_links links = class_links_of(view->layout);
    return search_classes(view, view_pointer(view, loader, links.first), links.next, name);
}

uint64_t boot_class_named(struct view *view, const char *name) {
    return class_beside(view, view_pointer(view, 0, view->layout->field.object_class), name);
}

bool is_class(struct view *view, uint64_t address) {
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t object_class = view_pointer(view, 0, field->object_class);
    if (!object_class || view_pointer(view, address, field->class_first_super) != object_class)
        return false;
    /* A class is among its own supers, unless it is an interface or very deep (klass.cpp). */
    uint64_t own_slot = view_pointer(view, address, field->class_check_offset);
    return (own_slot == field->class_secondary_cache.place ||
            memory_pointer(&view->memory, address + own_slot) == address) &&
           class_name(view, address);
}

void lineage_climb(struct lineage *lineage) {
    struct view *view = lineage->view;
    lineage->klass = ++lineage->depth < MAX_CLASS_DEPTH
                         ? view_pointer(view, lineage->klass, view->layout->field.class_super)
                         : 0;
}

bool class_extends(struct view *view, uint64_t klass, uint64_t ancestor) {
    for (struct lineage up = lineage_of(view, klass); up.klass; lineage_climb(&up))
        if (up.klass == ancestor)
            return true;
    return false;
}

uint64_t class_ancestor_named(struct view *view, uint64_t klass, const char *name) {
    for (struct lineage up = lineage_of(view, klass); up.klass; lineage_climb(&up))
        if (class_is_named(view, up.klass, name))
            return up.klass;
    return 0;
}

bool class_has_type(struct view *view, uint64_t klass, const char *name) {
    struct class_members others =
        class_members(view, klass, class_tail_layout_of(view->layout)->secondary_supers);
    for (uint64_t i = 0; i < others.count; i++)
        if (class_is_named(view, class_member(view, others, i), name))
            return true;
    return class_ancestor_named(view, klass, name) != 0;
}

struct class_members class_members(struct view *view, uint64_t klass, struct vm_field array) {
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t address = view_pointer(view, klass, array);
    return (struct class_members){
        address + field->pointer_array_data.place,
        MIN(view_pointer(view, address, field->array_length), UINT16_MAX)};
}

bool class_is_in_state(struct view *view, uint64_t klass, int64_t state) {
    struct word found = view_read(view, klass, view->layout->field.class_init_state);
    return is_read(found) && (uint8_t)found.value == state;
}

bool class_is_anonymous(struct view *view, uint64_t klass) {
    const typeof(view->layout->field) *field = &view->layout->field;
    const struct vm_quirks *quirks = &view->layout->quirks;
    return view_pointer(view, klass, quirks->class_flags) & quirks->anonymous_class_flag ||
           (field->loader_data_anonymous.size &&
            view_pointer(view, view_pointer(view, klass, field->class_loader_data),
                         field->loader_data_anonymous));
}

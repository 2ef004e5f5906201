#include "hotspot/classes.h"

#include "base/text.h"
#include "vm/class_layout.h"
#include "vm/class_size_layout.h"
#include "vm/known_names.h"

#define MAX_CLASSES 1000000

struct stream jvm_stream(struct jvm *jvm, struct range bytes) {
    return (struct stream){.memory = memory_reader(&jvm->memory),
                           .left = bytes,
                           .excluded_byte = jvm->layout.quirks.excluded_stream_byte};
}

const char *symbol_text(struct jvm *jvm, uint64_t symbol) {
    const char *text = address_map_get(&jvm->symbols, symbol);
    if (text)
        return text;
    size_t length = jvm_pointer(jvm, symbol, jvm->layout.quirks.symbol_length);
    AUTO_FREE char *bytes = length ? malloc(length) : NULL;
    /* Modified UTF-8 has no zero byte, which makes a cheap test for a stray pointer. */
    if (!bytes ||
        !memory_read(&jvm->memory, symbol + jvm->layout.field.symbol_body.place, bytes, length) ||
        memchr(bytes, 0, length))
        return NULL;
    text = text_from_utf8(&jvm->arena, bytes, length);
    address_map_put(&jvm->symbols, symbol, text);
    return text;
}

const char *pool_text(struct jvm *jvm, uint64_t pool, uint64_t index) {
    if (!index || index >= jvm_pointer(jvm, pool, jvm->layout.field.pool_length))
        return NULL;
    uint64_t slot = pool + jvm->layout.size.constant_pool + index * WORD;
    return symbol_text(jvm, memory_pointer(&jvm->memory, slot) & ~(uint64_t)1);
}

const char *class_name(struct jvm *jvm, uint64_t klass) {
    return symbol_text(jvm, jvm_pointer(jvm, klass, jvm->layout.field.class_name));
}

const char *class_java_name(struct jvm *jvm, uint64_t klass) {
    const char *internal = class_name(jvm, klass);
    char *name = internal ? arena_copy(&jvm->arena, internal, strlen(internal) + 1) : NULL;
    for (char *slash = name; slash && (slash = strchr(slash, '/'));)
        *slash = '.';
    char *suffix = name ? strrchr(name, '+') : NULL;
    if (suffix && starts_with(suffix, PART_HIDDEN_CLASS))
        *suffix = '/';
    return name;
}

bool class_is_named(struct jvm *jvm, uint64_t klass, const char *name) {
    return strcmp(class_name(jvm, klass) ?: "", name) == 0;
}

static uint64_t search_classes(struct jvm *jvm, uint64_t klass, struct vm_field next,
                               const char *name) {
    for (size_t i = 0; klass && i < MAX_CLASSES; i++, klass = jvm_pointer(jvm, klass, next))
        if (class_is_named(jvm, klass, name))
            return klass;
    return 0;
}

uint64_t class_subclass_named(struct jvm *jvm, uint64_t klass, const char *name) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    return search_classes(jvm, jvm_pointer(jvm, klass, field->class_subclass), field->class_sibling,
                          name);
}

uint64_t class_beside(struct jvm *jvm, uint64_t neighbour, const char *name) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    uint64_t loader = jvm_pointer(jvm, neighbour, field->class_loader_data);
    struct class_links links = class_links_of(&jvm->layout);
    return search_classes(jvm, jvm_pointer(jvm, loader, links.first), links.next, name);
}

uint64_t boot_class_named(struct jvm *jvm, const char *name) {
    return class_beside(jvm, jvm_pointer(jvm, 0, jvm->layout.field.object_class), name);
}

bool is_class(struct jvm *jvm, uint64_t address) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    uint64_t object_class = jvm_pointer(jvm, 0, field->object_class);
    if (!object_class || jvm_pointer(jvm, address, field->class_first_super) != object_class)
        return false;
    /* A class lists itself among its supers, unless it is an interface or lies very deep. */
    uint64_t own_slot = jvm_pointer(jvm, address, field->class_check_offset);
    return (own_slot == field->class_secondary_cache.place ||
            memory_pointer(&jvm->memory, address + own_slot) == address) &&
           class_name(jvm, address);
}

void lineage_climb(struct lineage *lineage) {
    struct jvm *jvm = lineage->jvm;
    lineage->klass = ++lineage->depth < MAX_CLASS_DEPTH
                         ? jvm_pointer(jvm, lineage->klass, jvm->layout.field.class_super)
                         : 0;
}

bool class_extends(struct jvm *jvm, uint64_t klass, uint64_t ancestor) {
    for (struct lineage up = lineage_of(jvm, klass); up.klass; lineage_climb(&up))
        if (up.klass == ancestor)
            return true;
    return false;
}

uint64_t class_ancestor_named(struct jvm *jvm, uint64_t klass, const char *name) {
    for (struct lineage up = lineage_of(jvm, klass); up.klass; lineage_climb(&up))
        if (class_is_named(jvm, up.klass, name))
            return up.klass;
    return 0;
}

bool class_has_type(struct jvm *jvm, uint64_t klass, const char *name) {
    struct class_members others =
        class_members(jvm, klass, class_tail_layout_of(&jvm->layout)->secondary_supers);
    for (uint64_t i = 0; i < others.count; i++)
        if (class_is_named(jvm, class_member(jvm, others, i), name))
            return true;
    return class_ancestor_named(jvm, klass, name) != 0;
}

struct class_members class_members(struct jvm *jvm, uint64_t klass, struct vm_field array) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    uint64_t address = jvm_pointer(jvm, klass, array);
    return (struct class_members){address + field->pointer_array_data.place,
                                  MIN(jvm_pointer(jvm, address, field->array_length), UINT16_MAX)};
}

bool class_is_in_state(struct jvm *jvm, uint64_t klass, int64_t state) {
    uint64_t found;
    return vm_field_read(&jvm->memory, klass, jvm->layout.field.class_init_state, &found) &&
           (uint8_t)found == state;
}

bool class_is_anonymous(struct jvm *jvm, uint64_t klass) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    const struct vm_quirks *quirks = &jvm->layout.quirks;
    return jvm_pointer(jvm, klass, quirks->class_flags) & quirks->anonymous_class_flag ||
           (field->loader_data_anonymous.size &&
            jvm_pointer(jvm, jvm_pointer(jvm, klass, field->class_loader_data),
                        field->loader_data_anonymous));
}

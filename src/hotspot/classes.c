#include "hotspot/classes.h"

#include "base/text.h"

#define MAX_CLASS_DEPTH 1000
#define MAX_CLASSES 1000000
#define MAX_FIELDS 65535

struct stream jvm_stream(struct jvm *jvm, struct range bytes) {
    return (struct stream){.memory = memory_reader(&jvm->memory),
                           .left = bytes,
                           .excluded_byte = jvm->layout.quirks.excluded_stream_byte};
}

static const char *symbol_text(struct jvm *jvm, uint64_t symbol) {
    const char *text = address_map_get(&jvm->symbols, symbol);
    if (text)
        return text;
    struct vm_field field = jvm->layout.field.symbol_length;
    /* JDK 12 to 14 keep it in the high half of a wider field. */
    size_t length = jvm_pointer(jvm, symbol, field) >> (field.size > 2 ? 16 : 0) & UINT16_MAX;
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
    if (suffix && starts_with(suffix, "+0x"))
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
    return search_classes(jvm, jvm_pointer(jvm, loader, field->loader_data_classes),
                          field->class_next_link, name);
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

bool class_extends(struct jvm *jvm, uint64_t klass, uint64_t ancestor) {
    for (unsigned depth = 0; klass && depth < MAX_CLASS_DEPTH; depth++) {
        if (klass == ancestor)
            return true;
        klass = jvm_pointer(jvm, klass, jvm->layout.field.class_super);
    }
    return false;
}

struct field_entry {
    uint32_t name, signature, offset;
};

static struct field_entry next_from_stream(struct stream *stream) {
    enum { INITIALIZED = 1, GENERIC = 4, CONTENDED = 16 }; /* each adds a number */
    struct field_entry entry;
    entry.name = stream_number(stream);
    entry.signature = stream_number(stream);
    entry.offset = stream_number(stream);
    stream_number(stream); /* access flags */
    uint32_t flags = stream_number(stream) & (INITIALIZED | GENERIC | CONTENDED);
    for (; flags; flags &= flags - 1)
        stream_number(stream);
    return entry;
}

static struct field_entry next_from_array(struct stream *stream) {
    enum { NAME = 1, SIGNATURE = 2, LOW = 4, HIGH = 5, SLOTS = 6, TAG_BITS = 2 };
    uint32_t slots[SLOTS];
    for (size_t i = 0; i < SLOTS; i++) {
        slots[i] = stream_byte(stream);
        slots[i] |= (uint32_t)stream_byte(stream) << 8;
    }
    return (struct field_entry){slots[NAME], slots[SIGNATURE],
                                (slots[HIGH] << 16 | slots[LOW]) >> TAG_BITS};
}

static struct stream open_fields(struct jvm *jvm, uint64_t klass) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    bool is_stream = field->class_field_stream.size;
    uint64_t array = jvm_pointer(jvm, klass, field->class_fields);
    uint64_t begin = array + (is_stream ? field->byte_array_data : field->short_array_data).place;
    uint64_t size = jvm_pointer(jvm, array, field->array_length) * (is_stream ? 1 : 2);
    return jvm_stream(jvm, (struct range){begin, begin + size});
}

uint32_t class_injected_field(struct jvm *jvm, uint64_t klass, unsigned position) {
    struct stream stream = open_fields(jvm, klass);
    uint64_t declared = stream_number(&stream), injected = stream_number(&stream);
    if (!jvm->layout.field.class_field_stream.size || position >= injected)
        return 0;
    for (uint64_t i = 0; i < MIN(declared, MAX_FIELDS) + position; i++)
        next_from_stream(&stream);
    return next_from_stream(&stream).offset;
}

struct java_field class_field(struct jvm *jvm, uint64_t klass, const char *name) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    bool is_stream = field->class_field_stream.size;
    uint64_t pool = jvm_pointer(jvm, klass, field->class_pool);
    struct stream stream = open_fields(jvm, klass);
    uint64_t count =
        is_stream ? stream_number(&stream) : jvm_pointer(jvm, klass, field->class_field_count);
    if (is_stream)
        stream_number(&stream); /* the count of injected fields, which come last */
    for (uint64_t i = 0; i < MIN(count, MAX_FIELDS) && !stream.failed; i++) {
        struct field_entry entry = is_stream ? next_from_stream(&stream) : next_from_array(&stream);
        const char *its_name = pool_text(jvm, pool, entry.name);
        if (stream.failed || !its_name || strcmp(its_name, name) != 0)
            continue;
        const char *signature = pool_text(jvm, pool, entry.signature);
        if (signature)
            return (struct java_field){entry.offset, signature[0]};
    }
    return (struct java_field){0};
}

struct known_field {
    const char *name;
    struct java_field field;
    struct known_field *next; /* of the same class */
};

struct java_field class_field_inherited(struct jvm *jvm, uint64_t klass, const char *name) {
    struct known_field *first = address_map_get(&jvm->fields, klass), found = {.name = name};
    for (const struct known_field *known = first; known; known = known->next)
        if (known->name == name)
            return known->field;
    if (!first && !is_class(jvm, klass))
        return found.field;
    uint64_t holder = klass;
    for (unsigned depth = 0; holder && !found.field.offset && depth < MAX_CLASS_DEPTH; depth++) {
        bool is_array = (int64_t)jvm_pointer(jvm, holder, jvm->layout.field.class_layout) < 0;
        found.field = is_array ? found.field : class_field(jvm, holder, name);
        holder = jvm_pointer(jvm, holder, jvm->layout.field.class_super);
    }
    found.next = first ? first->next : NULL;
    struct known_field *kept = arena_copy(&jvm->arena, &found, sizeof found);
    if (kept && first)
        first->next = kept;
    else if (kept)
        address_map_put(&jvm->fields, klass, kept);
    return found.field;
}

#include "hotspot/values/collections.h"

#include "hotspot/objects/hash_tables.h"

#define MAX_WRAPPERS 64

static const struct collection_type *type_of(struct heap_reader *reader, uint64_t object) {
    struct view *view = reader->view;
    for (struct lineage up = lineage_of(view, object_class(view, object)); up.klass;
         lineage_climb(&up)) {
        const char *name = class_name(view, up.klass) ?: "";
        for (const struct collection_type *type = NULL; (type = collection_type_named(name, type));)
            if (!type->backing || has_field(reader, object, type->backing))
                return type;
    }
    return NULL;
}

bool collection_open(struct heap_reader *reader, uint64_t object, struct collection *collection) {
    *collection = (struct collection){.length = SIZE_UNKNOWN};
    for (unsigned wrappers = 0; object && wrappers < MAX_WRAPPERS; wrappers++) {
        const struct collection_type *type = type_of(reader, object);
        if (!type)
            return false;
        collection->family = collection->family ?: type->family;
        if (type->storage < STORAGE_WRAPPED) {
            collection->object = object;
            collection->type = type;
            return reader_is_sound(reader);
        }
        if (type->storage == STORAGE_SLICE) {
            collection->offset += follow_field(reader, object, type->other);
            collection->length = MIN(collection->length, follow_field(reader, object, type->size));
        } else if (type->storage != STORAGE_WRAPPED) {
            /* From JDK 21, LinkedHashMap's views may run backwards. */
            if (has_field(reader, object, "reversed") && follow_field(reader, object, "reversed"))
                return false;
            collection->shows = type->storage;
        }
        object = follow_field(reader, object, type->backing);
    }
    return false;
}

uint64_t collection_recorded_size(struct heap_reader *reader, const struct collection *collection) {
    const struct collection_type *type = collection->type;
    struct view *view = reader->view;
    uint64_t object = collection->object;
    if (collection->length != SIZE_UNKNOWN)
        return collection->length;
    if (type->storage == STORAGE_CONCURRENT_HASH)
        return concurrent_map_size(view, object);
    if (type->size && has_field(reader, object, type->size)) {
        uint64_t size = follow_field(reader, object, type->size);
        if (class_field_inherited(view, object_class(view, object), type->size).type == 'L')
            size = has_field(reader, size, "cells") ? (uint64_t)adder_sum(reader, size)
                                                    : follow_field(reader, size, "value");
        return (uint64_t)MAX((int64_t)size, 0);
    }
    if (type->storage != STORAGE_ARRAY && type->storage != STORAGE_RING)
        return SIZE_UNKNOWN;
    uint64_t length = open_array(reader, follow_field(reader, object, type->backing)).length;
    if (type->storage == STORAGE_ARRAY || !length)
        return length;
    return (follow_field(reader, object, "tail") + length -
            follow_field(reader, object, type->other)) %
           length;
}

static bool count_item(void *count, uint64_t key, uint64_t value) {
    (void)key, (void)value;
    return ++*(uint64_t *)count;
}

uint64_t collection_size(struct heap_reader *reader, const struct collection *collection) {
    uint64_t size = collection_recorded_size(reader, collection), count = 0;
    if (size != SIZE_UNKNOWN)
        return size;
    collection_visit(reader, collection, 0, count_item, &count);
    return count;
}

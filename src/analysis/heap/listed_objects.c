#include "analysis/heap/listed_objects.h"

/* The mirrors of the primitive types have no class. */
static bool is_mirror_of_class(const struct heap_worker *worker, const struct heap_object *object) {
    uint64_t offset = worker->walk->mirror_class_offset, klass = 0;
    if (object->shape->count_offset && !object->shape->bits_per_unit &&
        offset <= object->size - WORD)
        memcpy(&klass, object_part(worker, object, offset, WORD), WORD);
    return klass;
}

static bool fits(const struct listed_class *class, const struct heap_object *object) {
    if (!class->element.letter)
        return class->fields_end <= object->size;
    return object->shape->count_offset && 1U << object->shape->unit_shift == class->element.size;
}

bool match_object(const struct heap_worker *worker, const struct class_inventory *inventory,
                  shape_matches *matches, const struct heap_object *object,
                  const struct listed_class **class) {
    struct shape_match *match = ARRAY_REACH(matches, object->shape->number);
    *class = NULL;
    if (!match)
        return false;
    if (!match->is_sought)
        *match = (struct shape_match){true, listed_class_at(inventory, object->shape->klass)};
    if (!match->class || !fits(match->class, object))
        heap_worker_skip(worker, object->size, "an object's class cannot be read");
    else if (match->class->element.letter || !is_mirror_of_class(worker, object))
        *class = match->class;
    return true;
}

const uint8_t *object_part(const struct heap_worker *worker, const struct heap_object *object,
                           uint64_t offset, size_t size) {
    static const uint8_t LOST[WINDOW_BYTES];
    if (object->bytes)
        return object->bytes + offset;
    return heap_worker_bytes(worker, object->address + offset, size) ?: LOST;
}

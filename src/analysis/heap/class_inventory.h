/* Every class with its fields and static values, as a dump of the heap lists them. */
#pragma once

#include "graph/jvm/jvm_graph.h"

#define TYPE_REFERENCE 'L'

struct slot_type {
    char letter;  /* of a primitive type's signature, or TYPE_REFERENCE */
    uint8_t size; /* in the heap */
};

struct listed_field {
    const char *name;
    uint32_t offset;
    struct slot_type type;
};

/* Objects go by the addresses that a scan gives them. */
struct listed_class {
    uint64_t klass, mirror;
    const char *name;
    uint32_t number;                  /* from 1 */
    struct slot_type element;         /* zero unless it is an array */
    const struct listed_class *super; /* Object, for every array */
    struct listed_field *fields;      /* its own: those of instances, and then the static ones */
    uint32_t field_count, static_count;
    uint32_t reference_count, primitive_bytes, fields_end; /* of an instance, with inherited ones */
    uint64_t *static_values;
    uint64_t loader, signers, protection_domain, constants;
};

struct class_inventory {
    ARRAY_OF(struct listed_class *) classes; /* each after its superclass */
    /* As in HotSpot's dumps, only the mirrors of the boot loader's classes. */
    ARRAY_OF(uint64_t) roots;
    struct address_map by_klass;
    struct arena arena;
};

/*
 * What cannot be read is left out, and noted in the scan's coverage. The scan refers to it from now
 * on. Clear it even if this fails.
 */
bool class_inventory_read(struct jvm_graph *scan, struct class_inventory *inventory,
                          struct error *error);
void class_inventory_clear(struct class_inventory *inventory);

/* Reads, and keeps nothing of, what the inventory would of one class. */
void class_inventory_rehearse(struct view *view, uint64_t klass);

static inline const struct listed_class *listed_class_at(const struct class_inventory *inventory,
                                                         uint64_t klass) {
    return address_map_get(&inventory->by_klass, klass);
}

/* The objects of a scan, as instances of the classes of an inventory. */
#pragma once

#include "analysis/heap/class_inventory.h"

/* One worker's memory of the classes that it has met. Zero it first, and free `items` when done. */
struct shape_match {
    bool is_sought;
    const struct listed_class *class;
};
typedef ARRAY_OF(struct shape_match) shape_matches;

/*
 * Sets `*class` to the object's, whose fields or elements then lie within it. It is NULL for the
 * mirror of a class, which the inventory stands for, and for an object that counts as skipped.
 * False without memory.
 */
bool match_object(const struct heap_worker *worker, const struct class_inventory *inventory,
                  shape_matches *matches, const struct heap_object *object,
                  const struct listed_class **class);

/* Up to WINDOW_BYTES of the object. What cannot be read is zeros, and counts as skipped. */
const uint8_t *object_part(const struct heap_worker *worker, const struct heap_object *object,
                           uint64_t offset, size_t size);

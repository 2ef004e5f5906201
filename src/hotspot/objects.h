/* Java objects. An object's address is good only until the collector moves it. */
#pragma once

#include "hotspot/classes.h"

/* The object that a field of one of the VM's own structures refers to, or 0. */
uint64_t object_in_root(struct jvm *jvm, uint64_t structure, struct vm_field field);

/* The same, for a value that was read from such a field. */
uint64_t object_of_root(struct jvm *jvm, uint64_t value, struct vm_field field);

/* The object that a field refers to, or 0. */
uint64_t object_in_field(struct jvm *jvm, uint64_t object, struct java_field field);

/* A field of a primitive type other than float and double. */
bool object_number(struct jvm *jvm, uint64_t object, struct java_field field, int64_t *value);

/* 0 if it cannot be read. */
uint64_t object_class(struct jvm *jvm, uint64_t object);

/* Its identity hash before JDK 24, or 0 if it has none yet or is locked. */
uint32_t object_hash(struct jvm *jvm, uint64_t object);

/* The text in a char[], or in a byte[] of Latin-1 or UTF-16, up to a limit. NULL if it is neither.
 */
const char *array_text(struct jvm *jvm, uint64_t array, bool bytes_are_utf16, struct arena *arena);

/* The part of the Java heap that holds `address`; empty if it is outside. */
struct range heap_range_at(struct jvm *jvm, uint64_t address);

/* If not, there is no telling whether a class was unloaded since some earlier time. */
bool heap_counts_collections(const struct jvm *jvm);

struct heap_activity {
    uint64_t collections;
    bool collecting; /* in a pause of the collector's own, when any object may be half moved */
};

/* Read past the cache. False if it cannot be told. */
bool heap_activity_now(struct jvm *jvm, struct heap_activity *activity);

/* Java values of any type, described so that they can be shown after the JVM has moved on. */
#pragma once

#include "hotspot/objects/objects.h"

/* From as many of the low bits as that type has. */
struct java_value primitive_value(char type, uint64_t bits);

/* `object` is its address now, or 0 for null. */
struct java_value reference_value(struct view *view, uint64_t object);

/* The same for the `object` that `bits` led to. Bits that could not be followed are not null. */
struct java_value followed_value(struct view *view, uint64_t bits, uint64_t object);

/* The bytes that a field or an element of that type takes. */
unsigned value_size(const struct view *view, char type);

/* The field or element at `address`. False if it cannot be read. */
bool value_in_heap(struct view *view, uint64_t address, char type, struct java_value *value);

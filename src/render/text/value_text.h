/* Java values as text. */
#pragma once

#include "base/writer.h"
#include "hotspot/descriptions.h"

/* As Java prints it: -1, true, 'c', 1.0E10, NaN. */
void write_primitive(struct writer *out, const struct java_value *value);
void write_double(struct writer *out, double number);

/* Whether it is a String whose text was read. */
bool is_string_value(const struct java_value *value);

/* In quotes, and followed by "..." if it has more than `limit` bytes. */
void write_string_value(struct writer *out, const struct java_value *value, size_t limit);

/* Of an object with a class: a.B or int[3]. */
void write_object_type(struct writer *out, const struct java_value *value);

/*
 * On one line of bounded length: a primitive; null; or "text", class a.B, a.B or int[3], each
 * followed by " @ 0x...".
 */
void write_java_value(struct writer *out, const struct java_value *value);

/* The JDK's small values, as their own toString() gives them. Check the reader after each. */
#pragma once

#include "base/writer.h"
#include "hotspot/objects/object_fields.h"
#include "hotspot/values/heap_reader.h"

/* The primitive in a box, an atomic or an adder. False for any other object. */
bool unbox(struct heap_reader *reader, uint64_t object, struct java_value *primitive);

/* An enum constant, a big number, a UUID, a date or a duration. False for any other object. */
bool spell_object(struct heap_reader *reader, uint64_t object, struct writer *out);

/* The part of that for Date and java.time. */
bool spell_time(struct heap_reader *reader, uint64_t object, const char *type, struct writer *out);

/* Classes, methods and constant pools, as jhsdb's print shows them. */
#pragma once

#include "base/writer.h"
#include "hotspot/classes/class_details.h"

void write_class_title(struct writer *out, const struct class_title *class);

/* `generic` is its generic signature, or NULL. */
void write_method_title(struct writer *out, const struct java_method *method, const char *generic);

void write_class(struct writer *out, const struct class_details *class);
void write_constant_pool(struct writer *out, const struct constant_pool *pool);

/* `holders` is what method_member_holders gives. */
void write_method(struct writer *out, const struct method_details *method,
                  const struct class_title *const *holders);

/* The class with which an expression begins, and the fields that it can name. */
#pragma once

#include "analysis/values/expression.h"
#include "hotspot/classes/loaded_classes.h"
#include "hotspot/objects/object_fields.h"

/*
 * Sets the expression's class, if it begins with one. The JVM may run, so that this adds nothing to
 * a pause. The error lists the candidates, or the nearest names.
 */
bool choose_class(struct view *view, struct expression *expression, struct arena *arena,
                  struct error *error);

/* Whether that class has not been unloaded since. */
bool check_chosen_class(struct view *view, const struct expression *expression,
                        struct error *error);

/* In the order in which Java looks for a name. False from `visit` ends it, and is returned. */
typedef bool field_visitor(void *context, const struct object_field *field);
bool visit_fields(struct view *view, uint64_t klass, bool only_statics, field_visitor *visit,
                  void *context);

/* Its `name` is NULL if there is none. */
struct object_field find_field(struct view *view, uint64_t klass, bool only_statics,
                               const char *name);

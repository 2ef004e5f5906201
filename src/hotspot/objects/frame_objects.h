/* The objects that frames and code refer to. Under ZGC such a word may have several meanings. */
#pragma once

#include "hotspot/view.h"

/* The object that a word of a stack, or of compiled code, refers to. It must be a locked one. */
uint64_t locked_object_of(struct view *view, uint64_t word, bool is_narrow);

/* The same for any object, given the type of its variable. 0 for null, or if it cannot be told. */
uint64_t declared_object_of(struct view *view, uint64_t word, bool is_narrow,
                            const char *signature);

/* Whether ZGC may have moved it, so that its address is certain only while the JVM is stopped. */
bool locked_object_may_have_moved(struct view *view, struct java_object object);

/* The classes of arrays. */
#pragma once

#include "hotspot/classes/classes.h"

/*
 * From JDK 28 an array of objects has two classes: one that its mirror names, and a refinement of
 * it that instances have. This gives the refinement if there is one, and otherwise `klass`.
 */
uint64_t class_refined(struct view *view, uint64_t klass);

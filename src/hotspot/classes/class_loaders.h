/* The objects that belong to a class: its loader, and its resolved constants. */
#pragma once

#include "hotspot/view.h"

/* The array of its resolved constants, or 0. */
uint64_t class_constants_object(struct view *view, uint64_t klass);

/* The ClassLoader object, or 0 for the boot loader. */
uint64_t class_loader_object(struct view *view, uint64_t klass);

/* Where objects of that class keep their ClassLoaderData*. 0 unless they are loaders. */
uint32_t loader_data_offset(struct view *view, uint64_t klass);

/* Whether that class of loaders is the platform's or the application's. */
bool is_builtin_loader(const char *class_name);

/* Whether it is an ordinary class of the boot, platform or application loader. */
bool class_is_permanent(struct view *view, uint64_t klass);

/* What the VM keeps alive for as long as a class or a loader lives. */
#pragma once

#include "hotspot/view.h"

/* False ends the visit. */
typedef bool holding_visitor(void *context, uint64_t object);

/* Its resolved constants, and the mirrors of its superclass and interfaces. */
void visit_class_holdings(struct view *view, uint64_t klass, holding_visitor *visit, void *context);

/* Among them are the other loaders whose classes it uses. False if they cannot be read. */
bool visit_loader_handles(struct view *view, uint64_t loader_data, holding_visitor *visit,
                          void *context);

/* The array of its resolved constants, or 0. */
uint64_t class_constants_object(struct view *view, uint64_t klass);

/* The ClassLoader object, or 0 for the boot loader. */
uint64_t class_loader_object(struct view *view, uint64_t klass);

/* Where objects of that class keep their ClassLoaderData*. 0 unless they are loaders. */
uint32_t loader_data_offset(struct view *view, uint64_t klass);

/* Whether it is an ordinary class of the boot, platform or application loader. */
bool class_is_permanent(struct view *view, uint64_t klass);

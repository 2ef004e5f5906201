/* The names of stable paths, which have no address, no index and no thread's number in them. */
#pragma once

#include "analysis/retention/retention.h"

/* An array, or a node of one of the JDK's collections. What it holds is "[*]". */
bool holds_elements(const struct dominator_tree *tree, uint32_t node);

/* Whether both are parts of one collection or linked list, so that the step has no name. */
bool is_inner_step(const struct dominator_tree *tree, uint32_t from, uint32_t to);

const char *stable_class_of(struct retention *retention, uint32_t node);

/* "class com.acme.Shop", of a class object. */
const char *name_of_mirror(struct retention *retention, uint32_t node);

/* `thread "pool-#-thread-#"`, or NULL if the node is not that of a running thread. */
const char *name_of_thread(struct retention *retention, uint32_t node);

/* One step on from `holder`, by a field as an object_link names it. */
const char *name_of_field(struct retention *retention, const char *holder, struct object_link link);

/* By its shortest path, from a local only if it has no other. NULL in `*name` if it has none. */
bool name_by_path(struct retention *retention, uint32_t node, const char **name);

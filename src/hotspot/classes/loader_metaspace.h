/* The metaspace that each class loader has taken. It is not exported, and is found by its shape. */
#pragma once

#include "hotspot/view.h"

/* Offsets are in words. */
struct metaspace_shape {
    bool is_known;
    uint64_t in_loader;      /* ClassLoaderData::_metaspace, in bytes */
    unsigned first_space;    /* the one for classes follows it */
    unsigned chunks;         /* in a MetaspaceArena, from JDK 16; else 0 */
    unsigned used, capacity; /* in a SpaceManager, before that */
};

/* The ClassLoaderData* that comes last in the VM's list. */
uint64_t boot_loader_data(struct view *view);

struct metaspace_shape metaspace_shape_of(struct view *view);

struct loader_space {
    uint64_t used, committed; /* in bytes, with class space */
};

/* The JVM may run. False if what was read makes no sense. */
bool loader_space_read(struct view *view, const struct metaspace_shape *shape, uint64_t loader_data,
                       struct loader_space *space);

/* The class of its ClassLoader object; 0 for the boot loader. Before JDK 11 it reads that object.
 */
uint64_t loader_data_class(struct view *view, uint64_t loader_data);

/* Whether the VM says that it has only a hidden class, which may be unloaded before its loader. */
bool loader_data_is_hidden(struct view *view, uint64_t loader_data);

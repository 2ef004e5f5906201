/* Which parts of an object hold references, by its class. Any thread may ask. */
#pragma once

#include "graph/jvm/heap_walk.h"

enum holder_kind { HOLDS_FIELDS, HOLDS_ELEMENTS, HOLDS_STATICS, HOLDS_FRAMES };

/* Where the instances of a class have references. The last two kinds have fields too. */
struct reference_map {
    enum holder_kind kind;
    uint32_t referent;    /* the offset of the field that does not keep its object alive, or 0 */
    bool is_soft;         /* it does keep it until memory runs short */
    uint32_t loader_data; /* the offset of a class loader's ClassLoaderData*, or 0 */
    bool is_damaged;
    uint32_t count;
    uint32_t offsets[]; /* with those that the VM has injected */
};

/* NULL without memory. It lasts as long as the walk. */
const struct reference_map *reference_map_of(struct heap_walk *walk,
                                             const struct class_shape *shape);

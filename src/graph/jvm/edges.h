/* The edges of a JVM's objects, read from a walker's copy of them. Any thread may call these. */
#pragma once

#include "graph/jvm/heap_walker.h"

/* LOST_OBJECT if it cannot be told where the object is. */
uint64_t resolve_moved_reference(struct heap_walk *walk, uint64_t bits);

/* The object that a field or an element refers to; 0 for null, or LOST_OBJECT. */
static inline uint64_t reference_in(struct heap_walk *walk, const uint8_t *slot) {
    const struct reference_coding *coding = &walk->coding;
    uint32_t narrow;
    uint64_t bits;
    if (coding->size == sizeof narrow) {
        memcpy(&narrow, slot, sizeof narrow);
        bits = narrow;
    } else {
        memcpy(&bits, slot, sizeof bits);
    }
    if (!(bits >> coding->null_shift))
        return 0;
    if ((bits & coding->test_mask) != coding->test_bits)
        return resolve_moved_reference(walk, bits);
    return coding->size == sizeof narrow ? coding->base + (bits << coding->shift)
                                         : bits >> coding->shift;
}

/* What the instances of a class have beside their fields. */
enum holder_kind { HOLDER_PLAIN, HOLDER_ARRAY, HOLDER_MIRROR, HOLDER_CHUNK, HOLDER_LOADER };

struct reference_field {
    uint32_t offset;
    enum strength strength;
};

/* Where the instances of a class have edges. */
struct edge_map {
    enum holder_kind kind;
    enum strength weakest; /* of its fields */
    uint64_t mirror;
    uint64_t first_slot, count_offset; /* of the elements, or of a mirror's static references */
    uint32_t loader_data_offset;
    bool is_damaged;
    bool is_simple; /* it has only fields, which lie within any instance and fit in one batch */
    size_t count;
    struct reference_field fields[]; /* with those that the VM has injected */
};

/* Those that have an offset. The object is the one that the walker has come to. */
void visit_slot_edges(struct heap_walker *walker, const struct graph_object *object,
                      edge_visitor *visit, void *context);

/* All of them. It may hold the walk's lock while it calls `visit`. */
void visit_object_edges(struct heap_walker *walker, const struct graph_object *object,
                        edge_visitor *visit, void *context);

struct object_link describe_jvm_edge(struct heap_walk *walk, uint64_t holder, struct edge edge);

/* The targets of a class's EDGE_METADATA, and of a loader's. False if some cannot be read. */
typedef void target_visitor(void *context, uint64_t object);
void visit_class_metadata(struct view *view, uint64_t klass, target_visitor *visit, void *context);
bool visit_loader_metadata(struct view *view, uint64_t loader_data, target_visitor *visit,
                           void *context);

/* What the parts of a heap dump share. An object's id is its address, and a class's its mirror's.
 */
#pragma once

#include "analysis/heap/object_search.h"
#include "analysis/heap_dump/heap_dump.h"
#include "formats/hprof/writer.h"

/* A field or an element, as it lies in the heap. */
struct slot {
    uint32_t offset;
    uint8_t size;
    char type; /* as in a record */
};

struct dumped_class {
    struct hprof_class record;
    const struct dumped_class *super; /* Object, for every array */
    struct slot element;              /* zero unless it is an array */
    struct slot *slots;               /* one for each of the record's fields */
    uint32_t fields_end;              /* of an instance */
    bool is_root;
};

struct dumper {
    struct jvm_graph *graph;
    struct view *view;
    struct hprof_writer writer;
    ARRAY_OF(struct dumped_class *) classes; /* each after its superclass */
    struct address_map classes_by_klass;     /* its arena holds them */
    object_hits virtual_threads;
    _Atomic uint64_t cut_arrays;
    bool out_of_memory;
};

static inline const struct dumped_class *dumped_class_at(const struct dumper *dumper,
                                                         uint64_t klass) {
    return address_map_get(&dumper->classes_by_klass, klass);
}

/* All of these leave out what cannot be read, and note that in the graph's coverage. */
bool read_dumped_classes(struct dumper *dumper, struct error *error);
void dump_traces(struct dumper *dumper); /* with the list of classes, which frames refer to */
bool dump_objects(struct dumper *dumper, struct error *error);
void dump_roots(struct dumper *dumper);

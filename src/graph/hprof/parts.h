/*
 * What the parts of an HPROF file's graph share. An object's address is its id, if all ids can be
 * indexed. Otherwise the objects are numbered in the order of their ids, a word apart.
 */
#pragma once

#include <inttypes.h>

#include "formats/hprof/reader.h"
#include "graph/address_index.h"
#include "graph/hprof/hprof_graph.h"
#include "graph/work_space.h"

struct dump_field {
    const char *name;
    uint64_t value;  /* of a static one */
    uint32_t offset; /* of another, among the values that its class declares */
    char type;
    bool is_of_reference; /* its strength depends on the class of its holder */
};

struct dump_class {
    struct graph_class base; /* its id is the file's */
    const struct dump_class *super;
    const struct dump_class *super_with_fields;
    struct hprof_class_record record; /* zeroed unless `entry` is set */
    const uint8_t *entry;
    uint64_t address; /* 0 if the file only names it */
    struct dump_field *fields, *statics;
    uint32_t own_bytes;   /* of an instance's values in the file */
    uint64_t value_bytes; /* with the inherited ones, which follow those */
    enum strength referent_strength;
    unsigned depth; /* 1 for Object; 0 until its superclasses are known */

    uint64_t instance_size, static_size;
    struct dump_class *measured; /* itself or a superclass, if the VM adds to that; else NULL */
    uint64_t hidden_bytes;       /* what it adds */
    uint64_t room;               /* one more than it can have added; 0 if nothing tells */

    const struct dump_class *next_of_loader;
    bool is_loader;
};

/* A type of element as an index: its code in the file. */
#define TYPE_COUNT (sizeof HPROF_TYPES - 1)

struct hprof_graph {
    struct object_graph base;
    struct hprof_request request;
    struct hprof_reader reader;
    bool is_damaged; /* so a reference that leads nowhere is a loss */

    struct address_index index;
    uint64_t *ids;    /* ascending; NULL if they are the addresses */
    uint8_t *offsets; /* of each entry in the file, by rank */
    unsigned offset_size;
    uint64_t id_bits;                     /* all ids, ORed */
    ARRAY_OF(uint64_t) classes_and_roots; /* the offsets of those entries, ascending */

    ARRAY_OF(struct dump_class *) classes; /* by number */
    ARRAY_OF(struct dump_class *) lineage; /* the same, each after its superclass */
    struct address_map classes_by_id, classes_by_serial;
    struct address_map classes_by_loader; /* the first of each, by its id */
    struct address_map texts;
    const struct dump_class *array_classes[TYPE_COUNT], *class_class, *unknown_class, *chunk_class,
        *utf16_class;
    struct object_layout layout;

    ARRAY_OF(struct graph_root) roots;
    struct work_space space;
    struct arena arena;
};

static inline struct hprof_graph *hprof_graph_of(struct object_graph *graph) {
    return (struct hprof_graph *)graph;
}

static inline const struct dump_class *dump_class_of(const struct graph_object *object) {
    return (const struct dump_class *)object->class;
}

/* jobs.c */

/* Numbered tasks, which up to GRAPH_WORKERS threads take in turn. */
struct hprof_job {
    struct hprof_graph *graph;
    const char *phase;
    size_t count;
    uint64_t total; /* in any unit, which the tasks give to job_goes_on */
    bool (*work)(struct hprof_job *job, unsigned worker, size_t task, struct error *error);
    void *context;
    bool is_serial;

    struct error *error; /* of the first task to fail */
    pthread_t caller;
    atomic_size_t next;
    atomic_uint_least64_t done;
    atomic_bool has_failed;
};

bool run_job(struct hprof_job *job, struct error *error);
bool job_goes_on(struct hprof_job *job, uint64_t added, struct error *error);
bool report_hprof_progress(struct object_graph *base, const char *phase, uint64_t bytes_done,
                           struct error *error);

/* index.c */

bool index_entries(struct hprof_graph *graph, struct error *error);

/* Both 0 unless the file has that object. */
uint64_t numbered_address(const struct hprof_graph *graph, uint64_t id);

static inline uint64_t address_of_id(const struct hprof_graph *graph, uint64_t id) {
    return graph->ids                                      ? numbered_address(graph, id)
           : rank_of_address(&graph->index, id) == NO_RANK ? 0
                                                           : id;
}

static inline uint64_t id_of_address(const struct hprof_graph *graph, uint64_t address) {
    return graph->ids && address / WORD - 1 < graph->index.count ? graph->ids[address / WORD - 1]
                                                                 : address;
}

static inline const uint8_t *entry_of_rank(const struct hprof_graph *graph, uint32_t rank) {
    uint64_t bits;
    memcpy(&bits, graph->offsets + (uint64_t)rank * graph->offset_size, sizeof bits);
    return graph->reader.bytes + (bits & (UINT64_MAX >> (64 - 8 * graph->offset_size)));
}

/* Of an entry that has been indexed, and so is whole. */
__attribute__((always_inline)) static inline struct hprof_entry
entry_at(const struct hprof_graph *graph, const uint8_t *at) {
    const uint8_t *end = graph->reader.bytes + graph->reader.size;
    struct hprof_entry entry;
    return hprof_read_entry(&graph->reader, at, end, &entry)
               ? entry
               : (struct hprof_entry){.values = end, .end = end};
}

/* classes.c */

bool read_classes(struct hprof_graph *graph, struct error *error);

/* It is read once. NULL if the file lacks it. */
const char *text_of_id(struct hprof_graph *graph, uint64_t id);

bool dump_class_extends(const struct dump_class *class, const char *name);

/* "java.util.HashMap", in the arena. */
const char *dotted_name(struct hprof_graph *graph, const struct dump_class *class);

/* As the graph's find_field. Its offset is among all of an instance's values. */
struct graph_field find_dump_field(const struct dump_class *class, const char *declarer,
                                   const char *name);

/* sizes.c */

bool infer_sizes(struct hprof_graph *graph, struct error *error);

/* What a class's static fields or a stack chunk's frames add to the size of an instance. */
uint64_t variable_size(const struct hprof_graph *graph, const uint8_t *at);

static inline uint64_t array_size(const struct object_layout *layout, char type, uint64_t length) {
    return align_up(layout->array_header + length * hprof_value_size(type, layout->reference),
                    layout->alignment);
}

/* objects.c */

bool read_dump_object(struct object_graph *base, uint64_t address, struct graph_object *object);
bool visit_dump_objects(struct object_graph *base, struct range only, object_visitor *visitor,
                        void *context, struct error *error);

/* As the graph's read_field, of the entry at `at`. */
uint64_t dump_field_value(const struct hprof_graph *graph, const uint8_t *at,
                          struct graph_field field);

/* Of a String or a char[], in the arena. NULL for anything else. */
const char *text_at(struct hprof_graph *graph, uint64_t address, uint64_t most_bytes, bool *is_cut);

struct java_value describe_dump_object(struct object_graph *base, uint64_t address);

/* edges.c */

/* Of any object, and on any thread. */
void visit_dump_edges(struct object_graph *base, const struct graph_object *object,
                      edge_visitor *visit, void *context);
struct object_link describe_dump_edge(struct object_graph *base, uint64_t holder, struct edge edge);

/* roots.c */

bool read_roots(struct hprof_graph *graph, struct error *error);

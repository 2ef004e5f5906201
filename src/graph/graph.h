/*
 * A heap as a graph: its roots, its objects and the edges between them. graph/jvm reads one from a
 * JVM, and graph/hprof from a heap dump. Whatever is written against this header alone works on any
 * other source too.
 *
 * An object goes by its address, which is a multiple of WORD. A class is an object like any other:
 * its java.lang.Class, which HotSpot calls its mirror.
 */
#pragma once

#include "base/error.h"
#include "base/util.h"
#include "unwind/dump.h"

/*
 * How firmly an edge or a root holds its object, the firmest first. A path is as strong as its
 * weakest link, and an object as its strongest path.
 */
enum strength {
    STRENGTH_STRONG,
    STRENGTH_SOFT,       /* until memory runs short */
    STRENGTH_WEAK,       /* until the next collection */
    STRENGTH_FINAL,      /* until it has been finalised */
    STRENGTH_PHANTOM,    /* no Java code can get at it. The VM's own weak references are such */
    STRENGTH_DISCOVERED, /* a link of the collector's list of the References that it has to process
                          */
    STRENGTH_NONE,       /* of an object to which no path leads */
};

/* "strong", "soft" and so on. */
const char *strength_name(enum strength strength);

/* A collection leaves such an object, or a stronger one, in place while there is room. */
#define WEAKEST_ALIVE STRENGTH_SOFT

/* Every edge is strong, but for some of the fields that this class declares. */
#define REFERENCE_CLASS "java/lang/ref/Reference"

/* Of one of those fields. `extends` tells whether the holder's class is, or extends, a named one.
 */
enum strength reference_field_strength(const char *field,
                                       bool (*extends)(void *context, const char *class_name),
                                       void *context);

/* Of several edges of one strength between two objects, the first kind says the most. */
enum edge_kind {
    EDGE_FIELD, /* a class leads to its loader in this way */
    EDGE_STATIC,
    EDGE_ELEMENT,
    EDGE_FRAME, /* from a stack chunk */
    /*
     * From a class to its superclass, its interfaces and its resolved constants. From a loader to
     * its classes, and to the other loaders whose classes it has used.
     */
    EDGE_METADATA,
    EDGE_CLASS, /* from every object to its class */
};

/* The target of a reference that cannot be read or followed. */
#define LOST_OBJECT 1

struct edge {
    uint64_t target;
    uint64_t offset; /* in the holder, for the first three kinds */
    enum edge_kind kind;
    enum strength strength;
};

enum root_kind {
    ROOT_THREAD,     /* a Thread object */
    ROOT_JAVA_FRAME, /* a variable, a temporary or a lock of a frame */
    ROOT_JNI_LOCAL,
    ROOT_JNI_GLOBAL,
    ROOT_CLASS, /* a class that can never be unloaded */
    ROOT_VM,    /* anything else that the VM keeps alive */
    ROOT_WEAK,  /* what it knows of but would let go, such as any other class */
};

static inline enum strength root_strength(enum root_kind kind) {
    return kind == ROOT_WEAK ? STRENGTH_PHANTOM : STRENGTH_STRONG;
}

struct graph_root {
    uint64_t object;
    enum root_kind kind;
    const char *holder;                /* such as "VM Global"; may be NULL */
    const struct thread_stack *thread; /* of the first three kinds, with its frames */
    size_t frame;           /* the index among those, of a ROOT_JAVA_FRAME; else SIZE_MAX */
    bool is_guess;          /* a word that looks like a reference, where nothing says which are */
    bool is_held_by_loader; /* a ROOT_CLASS that is not the boot loader's */
};

/* It lasts as long as the graph, and its name for as long as the graph's source. */
struct graph_class {
    uint64_t id;      /* in a JVM, the Klass* */
    const char *name; /* "java/lang/String" */
    uint32_t number;  /* from 0 and without gaps, to index an array by */
};

struct graph_object {
    uint64_t address, size;
    const struct graph_class *class;
    const uint8_t *bytes; /* for the source's own use */
};

/* An instance field. */
struct graph_field {
    uint32_t offset; /* for the source's own use */
    char type;       /* as a signature begins, but 'L' for an array too; 0 if there is none */
};

struct graph_array {
    uint32_t length, element_size; /* the latter as in the heap */
};

#define MOST_ARRAY_BYTES (64 * KIB)

/* An edge as a user is told of it. */
struct object_link {
    struct java_value holder;
    enum edge_kind kind;
    enum strength strength;
    const char *field; /* "java.util.HashMap.table"; NULL for one that the VM has added */
    uint64_t index;    /* of an element */
};

/* How far a result can be trusted. */
struct heap_coverage {
    uint64_t total, skipped;   /* bytes in use, and those among them that could not be walked */
    const char *skip_reason;   /* of the first */
    bool is_reachable_only;    /* only what is reachable was visited, as the heap has holes */
    bool is_collecting;        /* objects may have been met twice, or not at all */
    uint64_t lost_references;  /* they led to no object */
    const char *missing_roots; /* NULL if none are */
    size_t allocating_threads; /* in the VM: what each has just taken may hold stale objects */
};

static inline bool coverage_is_whole(const struct heap_coverage *coverage) {
    return !coverage->is_collecting && !coverage->skipped && !coverage->lost_references &&
           !coverage->missing_roots;
}

/* False ends the visit. */
typedef bool root_visitor(void *context, const struct graph_root *root);

/* It gets an object's edges in as few calls as their number allows, and may not use the graph. */
typedef void edge_visitor(void *context, const struct edge *edges, size_t count);

/*
 * It gets ascending neighbours, on up to GRAPH_WORKERS threads at once. Each has a `worker` number
 * of its own, to index its state by. False, with `error` set, ends the visit.
 */
#define GRAPH_WORKERS 4
typedef bool object_visitor(void *context, unsigned worker, const struct graph_object *objects,
                            size_t count, struct error *error);

struct object_graph {
    const struct graph_operations *operations;
    struct heap_coverage coverage;     /* which the operations and the algorithms add to */
    const struct address_index *index; /* of all its objects, if it has one anyway */
};

struct graph_operations {
    /* Those of at least that strength, some perhaps several times. Each thread's come together. */
    void (*visit_roots)(struct object_graph *graph, enum strength weakest, root_visitor *visit,
                        void *context);
    /* Those that begin in `only`, or all if that is empty. They may include the dead. */
    bool (*visit_objects)(struct object_graph *graph, struct range only, object_visitor *visit,
                          void *context, struct error *error);

    /* A quick test, which reads nothing. */
    bool (*may_hold)(struct object_graph *graph, uint64_t address);
    /* False if none begins there. It is fastest in the order of addresses. */
    bool (*read_object)(struct object_graph *graph, uint64_t address, struct graph_object *object);
    /* Of the object that was read last. A null makes no edge. */
    void (*visit_edges)(struct object_graph *graph, const struct graph_object *object,
                        edge_visitor *visit, void *context);

    struct java_value (*describe_object)(struct object_graph *graph, uint64_t address);
    struct object_link (*describe_edge)(struct object_graph *graph, uint64_t holder,
                                        struct edge edge);
    /* What a user knows an object by, if that is not its address. The operation may be NULL. */
    uint64_t (*shown_address)(struct object_graph *graph, uint64_t address);

    /* These three use only the `id` and the `name` of a class. A loader of 0 is the boot loader. */
    uint64_t (*class_object)(struct object_graph *graph, const struct graph_class *class);
    uint64_t (*loader_of)(struct object_graph *graph, uint64_t class_object);
    bool (*extends)(struct object_graph *graph, const struct graph_class *class,
                    const char *name); /* or is */

    /* One that `declarer` declares, if the class is or extends that. It too uses only those two. */
    struct graph_field (*find_field)(struct object_graph *graph, const struct graph_class *class,
                                     const char *declarer, const char *name);

    /*
     * These three are for the object that was read last, and for those of an object_visitor, which
     * may call them. The references in an array are its edges.
     */
    /* An address, or a primitive's bits without their sign extended. 0 if there is no such field.
     */
    uint64_t (*read_field)(struct object_graph *graph, const struct graph_object *object,
                           struct graph_field field);
    struct graph_array (*measure_array)(struct object_graph *graph,
                                        const struct graph_object *array);
    /*
     * Up to MOST_ARRAY_BYTES of the elements of an array of primitives, in the source's byte order.
     * They last until the next call, and are NULL if unreadable. `worker` is 0 outside a visitor.
     */
    const uint8_t *(*array_bytes)(struct object_graph *graph, unsigned worker,
                                  const struct graph_object *array, struct range bytes);

    /* For long loops. False, with ERROR_CANCELLED, once the user has asked to stop. */
    bool (*report_progress)(struct object_graph *graph, const char *phase, uint64_t bytes_done,
                            struct error *error);
};

/* A value with its contents, as a Java programmer thinks of it. It outlives the JVM's instant. */
#pragma once

#include "hotspot/values/collections.h"

enum value_shape {
    SHAPE_PLAIN,   /* a primitive, null, a String, a Class or a bad reference: `self` says it all */
    SHAPE_BOX,     /* a box, an atomic number or an adder, of `primitive` */
    SHAPE_BUILDER, /* a StringBuilder or a StringBuffer, with its text in `self` */
    SHAPE_SPELLED, /* an enum constant, a date or the like, with its toString() in `label` */
    SHAPE_HOLDER,  /* an Optional or a reference, of one member or none; `label` may name it */
    SHAPE_SEQUENCE, /* an array, a list, a set or a queue */
    SHAPE_MAP,      /* its members are entries */
    SHAPE_ENTRY,    /* a key and a value. Within a collection, it has no `self` */
    SHAPE_RECORD,   /* its members have names, as those of the next two have */
    SHAPE_OBJECT,
    SHAPE_STATICS, /* those of the class that `self` stands for */
    SHAPE_CYCLE,   /* an object that it is itself within */
    SHAPE_CLOSED,  /* an object that lies past the limits */
};

struct value_tree {
    enum value_shape shape;
    struct java_value self, primitive;
    const char *name; /* as a field */
    const char *label;
    ARENA_LIST(struct value_tree) members;
    enum collection_family family; /* 0 for an array */
    uint64_t size;                 /* of a sequence or a map; may be SIZE_UNKNOWN */
    bool is_cut;                   /* it has more members than these */
    const char *note;              /* why it is not whole, or is in doubt */
};

struct value_limits {
    uint64_t depth;    /* the levels of ordinary objects whose fields are read */
    uint64_t elements; /* of each collection */
    uint64_t values;   /* after which no more objects are opened */
    uint64_t steps;    /* the reads of one collection */
    uint64_t text;     /* the bytes of a string within another value */
};

/* The JVM must stand still, outside a collection. All that these return is in `arena`. */
struct value_tree value_tree_read(struct view *view, struct java_value value,
                                  struct value_limits limits, struct arena *arena);
struct value_tree value_tree_of_statics(struct view *view, uint64_t klass,
                                        struct value_limits limits, struct arena *arena);

/* A list of `size` objects, of which `objects` has at least the first `limits.elements`. */
struct value_tree value_tree_of_objects(struct view *view, const uint64_t *objects, uint64_t size,
                                        struct value_limits limits, struct arena *arena);

/* A line's worth, in the view's arena. NULL unless it says more than `value` itself does. */
const struct value_tree *value_preview(struct view *view, const struct java_value *value);

/* The field in which an Optional, an AtomicReference or a Reference has its content, or NULL. */
const char *holder_field(const char *class_name);

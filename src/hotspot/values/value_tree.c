#include "hotspot/values/value_tree.h"

#include "hotspot/objects/values.h"
#include "hotspot/values/spellings.h"

#define MAX_NESTING 32
#define MAX_OUTER_TEXT (16 * MIB)
#define COUNTING_STEPS 4096 /* to say how many items follow those that are shown */
#define ATOMIC "java/util/concurrent/atomic/"
#define UNREADABLE "the rest cannot be read"

struct tree_reader {
    struct view *view;
    struct arena *arena;
    struct value_limits limits; /* what is left of the depth and the values */
    uint64_t within[MAX_NESTING];
    unsigned nesting;
};

static const char *keep(struct tree_reader *tree, const char *text) {
    return text && tree->arena != tree->view->arena ? arena_string(tree->arena, text) : text;
}

static struct heap_reader new_reader(const struct tree_reader *tree) {
    return (struct heap_reader){tree->view, .steps_left = tree->limits.steps};
}

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names;
}

#define IS_ONE_OF(name, ...) is_among(name, (const char *const[]){__VA_ARGS__, NULL})

const char *holder_field(const char *class_name) {
    if (IS_ONE_OF(class_name, "java/lang/ref/WeakReference", "java/lang/ref/SoftReference"))
        return "referent";
    return IS_ONE_OF(class_name, "java/util/Optional", "java/util/OptionalInt",
                     "java/util/OptionalLong", "java/util/OptionalDouble",
                     (ATOMIC "AtomicReference"))
               ? "value"
               : NULL;
}

static void add(struct tree_reader *tree, struct value_tree *node, struct value_tree member) {
    if (!ARENA_APPEND(tree->arena, &node->members, member))
        node->note = "out of memory";
}

// NOLINTBEGIN(misc-no-recursion): MAX_NESTING bounds it
static struct value_tree read_object(struct tree_reader *tree, uint64_t object);

static struct value_tree read_bits(struct tree_reader *tree, char type, uint64_t bits) {
    if (type == 'L' || type == '[')
        return read_object(tree, bits);
    return (struct value_tree){.self = primitive_value(type, bits)};
}

static struct value_tree read_entry(struct tree_reader *tree, uint64_t key, uint64_t value) {
    struct value_tree entry = {.shape = SHAPE_ENTRY};
    add(tree, &entry, read_object(tree, key));
    add(tree, &entry, read_object(tree, value));
    return entry;
}

static bool has_room(struct tree_reader *tree, struct value_tree *node) {
    node->is_cut = node->members.count >= tree->limits.elements || !tree->limits.values;
    return !node->is_cut;
}

static void read_array(struct tree_reader *tree, struct value_tree *node, uint64_t object) {
    struct heap_reader reader = new_reader(tree);
    struct heap_array array = open_array(&reader, object);
    node->shape = SHAPE_SEQUENCE;
    node->size = array.length;
    for (uint64_t i = 0; i < array.length && has_room(tree, node); i++) {
        uint64_t bits = follow_element(&reader, array, i);
        if (!reader_is_sound(&reader)) {
            node->is_cut = true;
            node->note = UNREADABLE;
            break;
        }
        tree->limits.values -= array.type != 'L';
        add(tree, node, read_bits(tree, array.type, bits));
    }
}

struct filling {
    struct tree_reader *tree;
    struct value_tree *node;
    bool has_pairs;
};

static bool add_item(void *context, uint64_t key, uint64_t value) {
    struct filling *filling = context;
    struct tree_reader *tree = filling->tree;
    if (!has_room(tree, filling->node))
        return false;
    add(tree, filling->node,
        filling->has_pairs ? read_entry(tree, key, value) : read_object(tree, key));
    return true;
}

static bool read_collection(struct tree_reader *tree, struct value_tree *node) {
    struct heap_reader reader = new_reader(tree);
    struct collection collection;
    if (!collection_open(&reader, node->self.bits, &collection))
        return false;
    node->shape = collection.family == FAMILY_MAP ? SHAPE_MAP : SHAPE_SEQUENCE;
    node->family = collection.family;
    node->size = collection_recorded_size(&reader, &collection);
    if (!reader_is_sound(&reader))
        node->size = SIZE_UNKNOWN;
    /* A map that was cleared keeps its huge table. */
    if (node->size)
        collection_visit(&reader, &collection, 0, add_item,
                         &(struct filling){tree, node, has_pairs(&collection)});
    if (!reader_is_sound(&reader)) {
        node->is_cut = reader.has_failed || node->size != node->members.count;
        node->note = reader.has_failed ? UNREADABLE : NULL;
    } else if (!node->is_cut) {
        if (node->size != SIZE_UNKNOWN && node->size != node->members.count)
            node->note = arena_printf(tree->arena, "it is being changed: its size says %" PRIu64,
                                      node->size);
        node->size = node->members.count;
    } else if (node->size == SIZE_UNKNOWN) {
        reader.steps_left = MIN(COUNTING_STEPS, tree->limits.steps);
        uint64_t size = collection_size(&reader, &collection);
        node->size = reader_is_sound(&reader) ? size : SIZE_UNKNOWN;
    }
    return true;
}

static void read_fields(struct tree_reader *tree, struct value_tree *node, uint64_t klass) {
    struct object_fields fields;
    if (!(node->shape == SHAPE_STATICS ? static_fields : instance_fields)(tree->view, klass,
                                                                          &fields))
        node->note = "its fields cannot be read";
    for (const struct object_field *field = fields.items; fields.count--; field++) {
        struct word word = object_field(tree->view, node->self.bits,
                                        (struct java_field){field->offset, *field->signature});
        if (!is_read(word)) {
            node->is_cut = true;
            node->note = UNREADABLE;
            return;
        }
        struct value_tree member = read_bits(tree, *field->signature, word.value);
        member.name = keep(tree, field->name);
        add(tree, node, member);
    }
}

static bool read_holder(struct tree_reader *tree, struct value_tree *node, uint64_t klass) {
    const char *type = node->self.class_name, *field = holder_field(type);
    struct heap_reader reader = new_reader(tree);
    uint64_t object = node->self.bits, bits = field ? follow_field(&reader, object, field) : 0;
    bool is_present = has_field(&reader, object, "isPresent")
                          ? follow_field(&reader, object, "isPresent")
                          : bits || !starts_with(type, "java/util/Optional");
    if (!field || !reader_is_sound(&reader))
        return false;
    node->shape = SHAPE_HOLDER;
    node->label = starts_with(type, ATOMIC) ? NULL : strrchr(type, '/') + 1;
    if (is_present)
        add(tree, node,
            read_bits(tree, class_field_inherited(tree->view, klass, field).type, bits));
    return true;
}

/* Those of the JDK's classes that hold other values. */
static bool read_container(struct tree_reader *tree, struct value_tree *node, uint64_t klass) {
    struct heap_reader reader = new_reader(tree);
    const char *type = node->self.class_name;
    uint64_t object = node->self.bits;
    if (IS_ONE_OF(type, "java/util/AbstractMap$SimpleEntry", "java/util/KeyValueHolder",
                  "java/util/AbstractMap$SimpleImmutableEntry")) {
        struct value_tree entry = read_entry(tree, follow_field(&reader, object, "key"),
                                             follow_field(&reader, object, "value"));
        entry.self = node->self;
        *node = reader_is_sound(&reader) ? entry : *node;
        return reader_is_sound(&reader);
    }
    if (IS_ONE_OF(type, ATOMIC "AtomicIntegerArray", ATOMIC "AtomicLongArray",
                  ATOMIC "AtomicReferenceArray"))
        object = follow_field(&reader, object, "array");
    else if (type[0] != '[')
        return read_holder(tree, node, klass) || read_collection(tree, node);
    if (object)
        read_array(tree, node, object);
    return object;
}

static bool read_text(struct tree_reader *tree, struct value_tree *node) {
    struct view *view = tree->view;
    struct heap_reader reader = new_reader(tree);
    uint64_t object = node->self.bits, limit = tree->nesting ? tree->limits.text : MAX_OUTER_TEXT;
    bool is_builder =
        IS_ONE_OF(node->self.class_name, "java/lang/StringBuilder", "java/lang/StringBuffer");
    if (!is_builder && strcmp(node->self.class_name, "java/lang/String") != 0)
        return false;
    uint64_t array = follow_field(&reader, object, "value");
    bool is_wide = !has_field(&reader, object, "coder") || follow_field(&reader, object, "coder");
    uint64_t bytes =
        is_builder ? follow_field(&reader, object, "count") << is_wide : string_bytes(view, object);
    if (!reader_is_sound(&reader))
        return false;
    node->self.text = array_text_up_to(view, array, is_wide, MIN(bytes, limit), tree->arena);
    node->self.is_cut = bytes > limit;
    node->shape = is_builder ? SHAPE_BUILDER : SHAPE_PLAIN;
    return node->self.text;
}

/* Those that hold no other values, and so are read at any depth. */
static bool read_leaf(struct tree_reader *tree, struct value_tree *node) {
    struct heap_reader reader = new_reader(tree);
    AUTO_WRITER struct writer text = {0};
    if (strcmp(node->self.class_name, "java/lang/Class") == 0) {
        node->self.text = keep(tree, reference_value(tree->view, node->self.bits).text);
        return true;
    }
    if (unbox(&reader, node->self.bits, &node->primitive)) {
        node->shape = SHAPE_BOX;
    } else if (spell_object(&reader, node->self.bits, &text)) {
        node->shape = SHAPE_SPELLED;
        node->label = arena_string(tree->arena, writer_string(&text));
    } else {
        return read_text(tree, node);
    }
    return reader_is_sound(&reader);
}

static struct value_tree read_object(struct tree_reader *tree, uint64_t object) {
    struct view *view = tree->view;
    struct value_tree node = {.self = {.type = 'L', .bits = object}};
    uint64_t klass = object ? object_class(view, object) : 0;
    bool may_open = tree->limits.values && tree->nesting < MAX_NESTING;
    tree->limits.values -= tree->limits.values > 0;
    if (!klass || !is_class(view, klass))
        return node;
    node.self.class_name = keep(tree, class_name(view, klass));
    if (class_is_array(view, klass))
        node.self.length = (uint32_t)array_length(view, object);
    else if (read_leaf(tree, &node))
        return node;
    node = (struct value_tree){SHAPE_CLOSED, .self = node.self};
    for (unsigned i = 0; i < tree->nesting; i++)
        if (tree->within[i] == object)
            node.shape = SHAPE_CYCLE;
    if (!may_open || node.shape == SHAPE_CYCLE)
        return node;
    tree->within[tree->nesting++] = object;
    if (class_ancestor_named(view, klass, "java/lang/Record")) {
        node.shape = SHAPE_RECORD;
        read_fields(tree, &node, klass);
    } else if (!read_container(tree, &node, klass) && tree->limits.depth) {
        node.shape = SHAPE_OBJECT;
        tree->limits.depth--;
        read_fields(tree, &node, klass);
        tree->limits.depth++;
    }
    tree->nesting--;
    return node;
}
// NOLINTEND(misc-no-recursion)

struct value_tree value_tree_read(struct view *view, struct java_value value,
                                  struct value_limits limits, struct arena *arena) {
    return read_bits(&(struct tree_reader){view, arena, .limits = limits}, value.type, value.bits);
}

struct value_tree value_tree_of_statics(struct view *view, uint64_t klass,
                                        struct value_limits limits, struct arena *arena) {
    struct tree_reader tree = {view, arena, limits, .nesting = 1};
    struct value_tree node = read_object(&tree, class_mirror(view, klass));
    node.shape = SHAPE_STATICS;
    tree.limits.depth -= limits.depth > 0;
    read_fields(&tree, &node, klass);
    return node;
}

struct value_tree value_tree_of_objects(struct view *view, const uint64_t *objects, uint64_t size,
                                        struct value_limits limits, struct arena *arena) {
    struct tree_reader tree = {view, arena, limits, .nesting = 1};
    struct value_tree node = {SHAPE_SEQUENCE, .family = FAMILY_LIST, .size = size};
    for (uint64_t i = 0; i < size && has_room(&tree, &node); i++)
        add(&tree, &node, read_object(&tree, objects[i]));
    return node;
}

const struct value_tree *value_preview(struct view *view, const struct java_value *value) {
    const struct value_limits limits = {.elements = 8, .values = 24, .steps = 1024, .text = 64};
    if (!value->class_name || value->text || view->is_collecting)
        return NULL;
    struct tree_reader tree = {view, view->arena, limits, .nesting = 1};
    struct value_tree node = read_object(&tree, value->bits);
    return node.shape == SHAPE_PLAIN || node.shape == SHAPE_CLOSED
               ? NULL
               : arena_copy(view->arena, &node, sizeof node);
}

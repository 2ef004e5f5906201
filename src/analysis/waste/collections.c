/* Empty collections, and those that use less than a quarter of their array. */
#include "analysis/waste/waste.h"

#define LEAST_SPARE_SLOTS 8
#define SAMPLED_ARRAYS 1000

static struct graph_field field_of(struct object_graph *graph, const struct graph_class *class,
                                   const char *name) {
    /* LinkedHashMap and its like have a row of their own, but their superclass's fields. */
    static const char *const BASES[] = {"java/util/HashMap", "java/util/Vector"};
    struct graph_field field = {0};
    for (size_t i = 0; name && !field.type && i <= COUNT_OF(BASES); i++)
        field = graph->operations->find_field(graph, class, i ? BASES[i - 1] : class->name, name);
    return field;
}

bool learn_collection(struct object_graph *graph, struct waste_class *class) {
    const struct collection_type *type = class->type =
        collection_type_named(class->class->name, NULL);
    /* A view holds nothing itself, and an immutable collection is as small as it can be. */
    if (!type || type->storage >= STORAGE_WRAPPED || type->storage == STORAGE_COPIES ||
        strstr(type->name, "Immutable"))
        return false;
    class->backing = field_of(graph, class->class, type->backing);
    class->size = field_of(graph, class->class, type->size);
    class->cells = field_of(graph, class->class, "counterCells");
    if (type->storage == STORAGE_RING && !type->size) {
        class->head = field_of(graph, class->class, type->other);
        class->tail = field_of(graph, class->class, "tail");
    }
    return class->backing.type == 'L' &&
           (class->tail.type || (class->size.type && class->size.type != 'L'));
}

/* Of some arrays, one will have no padding. */
void learn_arrays(struct waste_search *search) {
    const struct dominator_tree *tree = search->tree;
    const struct graph_operations *operations = search->graph->operations;
    search->array_header = 3 * WORD;
    search->reference_size = WORD;
    for (uint32_t node = 1, seen = 0; node < tree->count && seen < SAMPLED_ARRAYS; node++) {
        struct graph_object array;
        const char *name = node_class(tree, node)->name;
        if (name[0] != '[' || name[1] != 'L' ||
            !operations->read_object(search->graph, node_address(tree, node), &array))
            continue;
        struct graph_array measured = operations->measure_array(search->graph, &array);
        search->reference_size = measured.element_size ?: search->reference_size;
        search->array_header = MIN(search->array_header,
                                   array.size - (uint64_t)measured.length * measured.element_size);
        seen++;
    }
}

/* The slots that so many elements need. 0 if it keeps them in no array. */
static uint64_t slots_for(enum storage storage, uint64_t size) {
    uint64_t bins = 1;
    switch (storage) {
    case STORAGE_ARRAY:
    case STORAGE_RING:
        return size;
    case STORAGE_HASH:
    case STORAGE_LINKED_HASH:
    case STORAGE_CONCURRENT_HASH:
    case STORAGE_HASHTABLE:
    case STORAGE_PAIRS:
        while (bins * 3 < size * 4)
            bins *= 2;
        return storage == STORAGE_PAIRS ? 2 * bins : bins;
    default:
        return 0;
    }
}

uint64_t collection_waste(const struct waste_search *search, const struct waste_class *class,
                          const struct graph_object *object, uint32_t node, bool *is_sparse) {
    const struct dominator_tree *tree = search->tree;
    struct object_graph *graph = search->graph;
    typeof(graph->operations->read_field) read = graph->operations->read_field;
    if (class->cells.type && read(graph, object, class->cells)) /* its size is spread over those */
        return 0;
    uint32_t backing = node_at(tree, read(graph, object, class->backing));
    uint64_t bytes =
        backing && node_dominates(tree, node, backing) ? node_shallow(tree, backing) : 0;
    uint64_t capacity = (bytes - MIN(bytes, search->array_header)) / search->reference_size;
    uint64_t size = (uint32_t)read(graph, object, class->tail.type ? class->tail : class->size);
    if (class->tail.type) {
        uint64_t head = read(graph, object, class->head);
        size = (uint32_t)(size + (size < head ? capacity : 0) - head);
    }
    if (!(*is_sparse = size))
        return object->size + bytes;
    uint64_t used = class->type->storage == STORAGE_PAIRS ? 2 * size : size;
    uint64_t needed = 4 * used < capacity ? slots_for(class->type->storage, size) : 0;
    return needed && needed + LEAST_SPARE_SLOTS <= capacity
               ? bytes - align_up(search->array_header + needed * search->reference_size, WORD)
               : 0;
}

/* The Java longs that point at malloc's chunks. A number can match by chance, so these are hints.
 */
#include "analysis/holders/owners.h"
#include "analysis/malloc/malloc_report.h"
#include "hotspot/objects/object_fields.h"

#define LEAST_GROUP_BYTES MIB
#define LEAST_MATCHES 2
#define CHUNK_HEADER (2 * WORD)

/* One of the chunks that malloc's walk has drawn from a group. */
struct sample {
    struct range range;
    const struct chunk_group *group; /* NULL once it is known to be another holder's */
    uint32_t node;                   /* that points at it */
    const char *field; /* by which it does; NULL for a long[], and for the JDK's fields */
};

struct long_fields {
    bool is_known;
    ARENA_LIST(const struct object_field *) list;
};

struct pointer_search {
    struct owner_search *owners;
    struct view *view;
    ARRAY_OF(struct sample) samples; /* sorted */
    struct long_fields *classes;     /* by the tree's numbers */
};

/* These are the JDK's own records of what other holders have already counted. */
static bool is_counted_elsewhere(struct pointer_search *search, uint32_t node) {
    const char *name = node_class(search->owners->tree, node)->name;
    return strcmp(name, "java/nio/DirectByteBuffer$Deallocator") == 0 ||
           starts_with(name, "java/util/zip/") || starts_with(name, "jdk/internal/foreign/") ||
           address_map_get(&search->owners->claims, node);
}

/* The application's own field says more than one of the JDK's, such as a buffer's address. */
static void try_value(struct pointer_search *search, uint32_t node, uint64_t value,
                      const struct object_field *field) {
    struct sample *sample =
        find_containing(search->samples.items, search->samples.count, sizeof *sample, value);
    if (!sample || !sample->group)
        return;
    if (is_counted_elsewhere(search, node)) {
        sample->group = NULL;
    } else if (!sample->field) {
        const char *name = field ? class_java_name(search->view, field->holder) : NULL;
        sample->node = node;
        if (name && !starts_with(name, "java."))
            sample->field =
                arena_printf(search->owners->holders->arena, "%s.%s", name, field->name);
    }
}

static void try_array(struct pointer_search *search, uint32_t node) {
    struct object_graph *graph = search->owners->tree->graph;
    struct graph_object array;
    if (!graph->operations->read_object(graph, node_address(search->owners->tree, node), &array))
        return;
    uint64_t size = (uint64_t)graph->operations->measure_array(graph, &array).length * WORD;
    for (uint64_t at = 0; at < size; at += MOST_ARRAY_BYTES) {
        struct range piece = {at, MIN(size, at + MOST_ARRAY_BYTES)};
        const uint8_t *bytes = graph->operations->array_bytes(graph, 0, &array, piece);
        for (uint64_t i = 0, value; bytes && i < range_size(piece); i += WORD) {
            memcpy(&value, bytes + i, sizeof value);
            try_value(search, node, value, NULL);
        }
    }
}

static const struct long_fields *long_fields_of(struct pointer_search *search, uint32_t node) {
    const struct dominator_tree *tree = search->owners->tree;
    struct long_fields *longs = &search->classes[node_class_number(tree, node)];
    struct object_fields fields;
    if (!longs->is_known && *node_class(tree, node)->name != '[' &&
        instance_fields(search->view, node_class(tree, node)->id, &fields))
        for (size_t i = 0; i < fields.count; i++)
            if (*fields.items[i].signature == 'J')
                search->owners->holders->out_of_memory |=
                    !ARENA_APPEND(search->view->arena, &longs->list, &fields.items[i]);
    longs->is_known = true;
    return longs;
}

static void try_node(struct pointer_search *search, uint32_t node) {
    const struct dominator_tree *tree = search->owners->tree;
    struct object_graph *graph = tree->graph;
    const struct long_fields *longs = long_fields_of(search, node);
    struct graph_object object;
    if (!longs->list.count && is_of_class(tree, node, "[J"))
        try_array(search, node);
    if (!longs->list.count ||
        !graph->operations->read_object(graph, node_address(tree, node), &object))
        return;
    for (size_t i = 0; i < longs->list.count; i++) {
        struct graph_field field = {longs->list.items[i]->offset, 'J'};
        try_value(search, node, graph->operations->read_field(graph, &object, field),
                  longs->list.items[i]);
    }
}

/* Each sample stands for its share of the group. */
static void add_group(struct pointer_search *search, const struct chunk_group *group) {
    struct owner_search *owners = search->owners;
    const struct sample *first = search->samples.items, *end = first + search->samples.count;
    unsigned matches = 0;
    for (const struct sample *sample = first; sample < end; sample++)
        matches += sample->group == group && sample->node;
    if (matches < LEAST_MATCHES)
        return;
    struct holder *holder =
        holder_add(owners->holders, HOLDER_MALLOC_CHUNKS,
                   arena_printf(search->view->arena, "%" PRIu64 " bytes", group->size));
    holder->amount = (struct holder_amount){group->total.count, group->total.bytes};
    holder->chunk_size = group->size;
    holder->samples = group->sample_count;
    uint64_t share = group->total.bytes / group->sample_count;
    for (const struct sample *sample = first; sample < end; sample++)
        if (sample->group == group && sample->field)
            owner_add(owners, holder, sample->field, OWNER_ALIVE, sample->node, share);
        else if (sample->group == group && sample->node)
            owner_add_node(owners, holder, sample->node, OWNER_GARBAGE, share);
}

static bool list_samples(struct pointer_search *search) {
    const struct owner_request *request = search->owners->request;
    for (const struct chunk_group *group = request->groups;
         group < request->groups + request->group_count; group++)
        for (unsigned i = 0; group->total.bytes >= LEAST_GROUP_BYTES && i < group->sample_count;
             i++) {
            struct sample sample = {
                {group->samples[i], group->samples[i] + group->size - CHUNK_HEADER},
                .group = group};
            if (!ARRAY_APPEND(&search->samples, &sample, 1))
                return false;
        }
    return true;
}

bool find_chunk_pointers(struct owner_search *owners) {
    const struct dominator_tree *tree = owners->tree;
    AUTO_FREE struct long_fields *classes = calloc(tree->classes.count + 1, sizeof *classes);
    struct pointer_search search = {owners, owners->reader.view, .classes = classes};
    bool succeeded = (classes && list_samples(&search)) || error_no_memory(owners->retention.error);
    if (succeeded && search.samples.count) {
        sort_by_address(search.samples.items, search.samples.count, sizeof(struct sample));
        /* By address, which reads the heap in order. */
        for (uint32_t rank = 0; rank < tree->index.count; rank++)
            if (is_alive(owners, tree->nodes[rank]))
                try_node(&search, tree->nodes[rank]);
        for (size_t i = 0; i < owners->request->group_count; i++)
            add_group(&search, &owners->request->groups[i]);
    }
    free(search.samples.items);
    return succeeded;
}

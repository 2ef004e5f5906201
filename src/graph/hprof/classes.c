/* The classes of a dump, which may come in any order, twice, or by their names alone. */
#include "graph/hprof/parts.h"
#include "hotspot/layout/known_names.h"

#define MOST_SUPERCLASSES 1024
#define LONGEST_NAME 4096

const char *text_of_id(struct hprof_graph *graph, uint64_t id) {
    const char *text = address_map_get(&graph->texts, id);
    if (!text && (text = hprof_read_text(&graph->reader, id, &graph->arena)))
        address_map_put(&graph->texts, id, text);
    return text;
}

static const char *replaced(struct arena *arena, const char *text, char old, char new) {
    char *copy = strchr(text, old) ? arena_copy(arena, text, strlen(text) + 1) : NULL;
    for (char *at = copy; at && (at = strchr(at, old));)
        *at = new;
    return copy ?: text;
}

const char *dotted_name(struct hprof_graph *graph, const struct dump_class *class) {
    const char *name = replaced(&graph->arena, class->base.name, '/', '.');
    const char *hidden = strstr(name, PART_HIDDEN_CLASS);
    return hidden ? arena_printf(&graph->arena, "%.*s/%s", (int)(hidden - name), name, hidden + 1)
                  : name;
}

/* The old profiling agent wrote names as Java source has them. */
static const char *internal_name(struct arena *arena, const char *name) {
    static const char *const PRIMITIVES[TYPE_COUNT] = {
        [4] = "boolean[", "char[", "float[", "double[", "byte[", "short[", "int[", "long["};
    if (strlen(name) > LONGEST_NAME)
        name = arena_printf(arena, "%.*s", LONGEST_NAME, name);
    name = replaced(arena, name, '.', '/');
    if (!ends_with(name, "[]"))
        return name;
    int length = (int)strcspn(name, "[");
    const char *element = arena_printf(arena, "L%.*s;", length, name);
    for (size_t type = 0; type < TYPE_COUNT; type++)
        if (PRIMITIVES[type] && starts_with(name, PRIMITIVES[type]))
            element = arena_printf(arena, "%c", HPROF_TYPES[type]);
    int dimensions = (int)strlen(name + length) / 2;
    return arena_printf(arena, "%.*s%s", dimensions, replaced(arena, name + length, ']', '['),
                        element);
}

/* One with an id is added only once. NULL without memory. */
static struct dump_class *add_class(struct hprof_graph *graph, uint64_t id, const char *name) {
    struct dump_class *class = id ? address_map_get(&graph->classes_by_id, id) : NULL;
    if (class || !(class = arena_alloc(&graph->arena, sizeof *class)))
        return class;
    class->base = (struct graph_class){
        id,
        name ? internal_name(&graph->arena, name)
             : arena_printf(&graph->arena, "<unknown class 0x%" PRIx64 ">", id),
        (uint32_t)graph->classes.count};
    return ARRAY_APPEND(&graph->classes, &class, 1) &&
                   (!id || address_map_put(&graph->classes_by_id, id, class))
               ? class
               : NULL;
}

static struct dump_field *read_fields(struct hprof_graph *graph, struct dump_class *class,
                                      bool are_static) {
    struct cursor cursor = are_static ? class->record.statics : class->record.fields;
    uint32_t count = are_static ? class->record.static_count : class->record.field_count;
    struct dump_field *fields = arena_array(&graph->arena, count ?: 1, sizeof *fields);
    bool is_reference = strcmp(class->base.name, REFERENCE_CLASS) == 0;
    for (uint32_t i = 0; fields && i < count; i++) {
        struct hprof_field_record field = hprof_next_field(&graph->reader, &cursor, are_static);
        fields[i] = (struct dump_field){text_of_id(graph, field.name) ?: "?", field.value,
                                        class->own_bytes, field.type, is_reference};
        if (!are_static)
            class->own_bytes += hprof_value_size(field.type, graph->reader.id_size);
    }
    return fields;
}

static bool add_dumped_class(struct hprof_graph *graph, const uint8_t *at) {
    struct hprof_entry entry = entry_at(graph, at);
    struct dump_class *class = add_class(graph, entry.id, NULL);
    if (!class || class->entry)
        return class;
    struct cursor rest = cursor_over(entry.values, (size_t)(entry.end - entry.values));
    class->entry = at;
    class->record = hprof_read_class(&graph->reader, &rest);
    class->address = address_of_id(graph, entry.id);
    class->next_of_loader = address_map_get(&graph->classes_by_loader, class->record.loader);
    return (class->statics = read_fields(graph, class, true)) &&
           (class->fields = read_fields(graph, class, false)) &&
           address_map_put(&graph->classes_by_loader, class->record.loader, class);
}

bool dump_class_extends(const struct dump_class *class, const char *name) {
    while (class && strcmp(class->base.name, name) != 0)
        class = class->super;
    return class;
}

static bool extends(void *class, const char *name) {
    return dump_class_extends(class, name);
}

static void inherit(struct dump_class *class, const struct dump_class *super) {
    class->super = super;
    class->super_with_fields = !super || super->own_bytes ? super : super->super_with_fields;
    class->depth = super ? super->depth + 1 : 1;
    class->value_bytes = class->own_bytes + (super ? super->value_bytes : 0);
    class->is_loader = dump_class_extends(class, "java/lang/ClassLoader");
    class->referent_strength = reference_field_strength("referent", extends, class);
}

/* A cycle, or a chain that is too long, is cut. Its instances then have too many values. */
static bool link_to_superclasses(struct hprof_graph *graph, struct dump_class *class) {
    struct dump_class *chain[MOST_SUPERCLASSES];
    size_t count = 0;
    for (; class && !class->depth && count < COUNT_OF(chain);
         class = address_map_get(&graph->classes_by_id, class->record.super))
        (chain[count++] = class)->depth = MOST_SUPERCLASSES;
    for (; count--; class = chain[count]) {
        inherit(chain[count],
                class && class->depth && class->depth < MOST_SUPERCLASSES ? class : NULL);
        if (!ARRAY_APPEND(&graph->lineage, &chain[count], 1))
            return false;
    }
    return true;
}

static struct dump_class *boot_class(struct hprof_graph *graph, const char *name) {
    struct dump_class *found = NULL;
    for (size_t i = 0; i < graph->classes.count && !(found && found->entry); i++)
        if (!graph->classes.items[i]->record.loader &&
            strcmp(graph->classes.items[i]->base.name, name) == 0)
            found = graph->classes.items[i];
    return found ?: add_class(graph, 0, name);
}

static bool add_classes(struct hprof_graph *graph) {
    const struct hprof_reader *reader = &graph->reader;
    for (size_t i = 0; i < reader->classes.count; i++) {
        struct hprof_loaded_class loaded = reader->classes.items[i];
        if (!address_map_put(&graph->classes_by_serial, loaded.serial,
                             add_class(graph, loaded.id, text_of_id(graph, loaded.name))))
            return false;
    }
    for (size_t i = 0; i < graph->classes_and_roots.count; i++) {
        const uint8_t *at = reader->bytes + graph->classes_and_roots.items[i];
        if (*at == HPROF_CLASS && !add_dumped_class(graph, at))
            return false;
    }
    for (size_t type = 0; type < TYPE_COUNT; type++)
        if (HPROF_TYPES[type] && HPROF_TYPES[type] != 'L' &&
            !(graph->array_classes[type] =
                  boot_class(graph, arena_printf(&graph->arena, "[%c", HPROF_TYPES[type]))))
            return false;
    return (graph->class_class = boot_class(graph, "java/lang/Class")) &&
           (graph->chunk_class = boot_class(graph, "jdk/internal/vm/StackChunk")) &&
           (graph->utf16_class = boot_class(graph, "java/lang/StringUTF16")) &&
           (graph->unknown_class = add_class(graph, 0, "<unknown class>"));
}

bool read_classes(struct hprof_graph *graph, struct error *error) {
    bool succeeded = add_classes(graph);
    for (size_t i = 0; succeeded && i < graph->classes.count; i++)
        succeeded = link_to_superclasses(graph, graph->classes.items[i]);
    return succeeded || error_no_memory(error);
}

struct graph_field find_dump_field(const struct dump_class *class, const char *declarer,
                                   const char *name) {
    uint32_t before = 0;
    for (; class && strcmp(class->base.name, declarer) != 0; class = class->super)
        before += class->own_bytes;
    for (uint32_t i = 0; class && i < class->record.field_count; i++)
        if (strcmp(class->fields[i].name, name) == 0)
            return (struct graph_field){before + class->fields[i].offset, class->fields[i].type};
    return (struct graph_field){0};
}

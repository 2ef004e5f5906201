/*
 * HPROF records no sizes, but HotSpot's ids are addresses. No object reaches beyond the next, and
 * most end just there. So the least distance to the next object is taken for each class and for
 * each short array, and the layout that explains the most of those is the JVM's.
 */
#include "base/log.h"
#include "graph/hprof/parts.h"

#define SHORT_ARRAY 256
#define LARGEST_ALIGNMENT 256
#define SMALLEST_OBJECT 16
#define PADDING ((uint64_t)128) /* which @Contended puts around a group of fields */
#define MOST_PADDING (5 * PADDING)
#define INJECTED_INTO_THREAD 15 /* from JDK 21 (javaClasses.hpp) */
#define COST_OF_OVERLAP 4

/* Zero stands for none. */
struct distances {
    struct hprof_graph *graph;
    uint32_t *of_classes;
    uint32_t of_arrays[TYPE_COUNT][SHORT_ARRAY];
};

/* The VM adds fields to these, or pads them, in ways that differ between releases. */
static const char *const MEASURED[] = {
    "java/lang/Class",
    "java/lang/InternalError",
    "java/lang/StackFrameInfo",
    "java/lang/Thread",
    "java/lang/invoke/CallSite",
    "java/lang/invoke/MemberName",
    "java/lang/invoke/MethodHandleNatives$CallSiteContext",
    "java/lang/invoke/ResolvedMethodName",
    "java/util/concurrent/ConcurrentHashMap$CounterCell",
    "java/util/concurrent/Exchanger$Node",
    "java/util/concurrent/Exchanger$Slot",
    "java/util/concurrent/ForkJoinPool",
    "java/util/concurrent/ForkJoinPool$WorkQueue",
    "java/util/concurrent/SubmissionPublisher$BufferedSubscription",
    "java/util/concurrent/atomic/Striped64$Cell",
};

static bool is_measured(const struct dump_class *class) {
    for (size_t i = 0; i < COUNT_OF(MEASURED); i++)
        if (strcmp(class->base.name, MEASURED[i]) == 0)
            return true;
    return false;
}

uint64_t variable_size(const struct hprof_graph *graph, const uint8_t *at) {
    if (*at == HPROF_CLASS) {
        const struct dump_class *class =
            address_map_get(&graph->classes_by_id, entry_at(graph, at).id);
        return class->static_size;
    }
    /* A bitmap follows the frames, with a bit for each place of a reference. */
    struct graph_field words =
        find_dump_field(graph->chunk_class, graph->chunk_class->base.name, "size");
    uint64_t bytes = (uint32_t)dump_field_value(graph, at, words) * WORD;
    return bytes + align_up(bytes / graph->layout.reference, 8 * WORD) / 8;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes to it
static inline void note_distance(uint32_t *least, uint64_t distance) {
    uint32_t known = __atomic_load_n(least, __ATOMIC_RELAXED);
    while (distance - 1 < (uint32_t)(known - 1) &&
           !__atomic_compare_exchange_n(least, &known, (uint32_t)distance, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
        continue;
}

static bool note_distances(void *context, unsigned worker, const struct graph_object *objects,
                           size_t count, struct error *error) {
    struct distances *distances = context;
    const struct hprof_graph *graph = distances->graph;
    (void)worker, (void)error;
    for (const struct graph_object *object = objects; object < objects + count; object++) {
        struct hprof_entry entry = entry_at(graph, object->bytes);
        uint32_t next =
            object + 1 < objects + count ? 0 : rank_of_address(&graph->index, object->address) + 1;
        if (next == graph->index.count)
            break;
        uint64_t distance =
            id_of_address(graph, next ? address_of_rank(&graph->index, next) : object[1].address) -
            entry.id;
        if (entry.type && entry.count < SHORT_ARRAY)
            note_distance(
                &distances->of_arrays[entry.type == 'L' ? 2 : entry.values[-1]][entry.count],
                distance);
        else if (!entry.type)
            note_distance(&distances->of_classes[object->class->number], distance);
    }
    return true;
}

/* Before JDK 15 (classFileParser.cpp): the widest first, but small ones fill a gap before them. */
static uint64_t end_of_ordered_fields(uint64_t at, const uint64_t bytes_by_width[9],
                                      uint64_t references, unsigned reference) {
    uint64_t small = bytes_by_width[4] + bytes_by_width[2] + bytes_by_width[1];
    if (bytes_by_width[8] && at % 8) {
        if (!small && references && reference == 4)
            references--;
        small -= MIN(small, 4);
        at += 4;
    }
    return align_up(at + bytes_by_width[8] + small, reference) + references * reference;
}

static uint64_t end_of_fields(const struct hprof_graph *graph, const struct object_layout *layout,
                              const struct dump_class *class) {
    const struct dump_class *super = class->super;
    uint64_t at = super ? super->instance_size : layout->header;
    uint64_t bytes_by_width[9] = {0}, references = 0;
    for (uint32_t i = 0; i < class->record.field_count; i++) {
        unsigned width = hprof_value_size(class->fields[i].type, 0);
        bytes_by_width[width] += width;
        references += !width;
    }
    /* Each has a pointer to the VM's own record. */
    bool is_loader = strcmp(class->base.name, "java/lang/ClassLoader") == 0;
    if (is_loader || strcmp(class->base.name, "java/lang/Module") == 0)
        bytes_by_width[graph->reader.id_size] += graph->reader.id_size;
    /* Before JDK 15 its references come first, and no gap is filled. */
    if (is_loader && !layout->fills_gaps) {
        at = align_up(at + references * layout->reference, graph->reader.id_size);
        references = 0;
    }
    /* A pc, a size, flags and its continuation (continuationJavaClasses.hpp). */
    if (class == graph->chunk_class)
        at += graph->reader.id_size + 4 + 2 + layout->reference;
    /* All that descend from a padded class keep apart, and fill no gap (fieldLayoutBuilder.cpp). */
    if (layout->fills_gaps && super && super->own_bytes && super->measured &&
        super->measured != super && super->measured->hidden_bytes >= PADDING)
        at = align_up(at + PADDING, bytes_by_width[8] ? 8 : 1);
    return layout->fills_gaps
               ? at + bytes_by_width[8] + bytes_by_width[4] + bytes_by_width[2] +
                     bytes_by_width[1] + references * layout->reference
               : end_of_ordered_fields(at, bytes_by_width, references, layout->reference);
}

/* It leaves them unaligned. */
static void lay_out_classes(struct hprof_graph *graph, const struct object_layout *layout) {
    for (size_t i = 0; i < graph->lineage.count; i++) {
        struct dump_class *class = graph->lineage.items[i];
        class->instance_size = class->hidden_bytes + end_of_fields(graph, layout, class);
    }
}

struct score {
    int64_t points, shapes;
};

static void judge(struct score *score, uint64_t size, uint32_t distance) {
    score->shapes += distance != 0;
    if (distance)
        score->points += size == distance ? 1 : size > distance ? -COST_OF_OVERLAP : 0;
}

static struct score score_of(const struct distances *distances,
                             const struct object_layout *layout) {
    struct hprof_graph *graph = distances->graph;
    struct score score = {0};
    lay_out_classes(graph, layout);
    for (size_t i = 0; i < graph->classes.count; i++)
        if (graph->classes.items[i]->entry)
            judge(&score, align_up(graph->classes.items[i]->instance_size, layout->alignment),
                  distances->of_classes[i]);
    for (size_t type = 0; type < TYPE_COUNT; type++)
        for (size_t length = 0; length < SHORT_ARRAY; length++)
            judge(&score, array_size(layout, HPROF_TYPES[type], length),
                  distances->of_arrays[type][length]);
    return score;
}

static struct object_layout choose_layout(const struct distances *distances) {
    /* The more usual first. Elements begin at a whole word before JDK 23. */
    static const struct object_layout WIDE[] = {{.header = 12, 16, 4}, {.header = 12, 16, 8},
                                                {.header = 16, 24, 8}, {.header = 16, 20, 8},
                                                {.header = 16, 24, 4}, {.header = 16, 20, 4},
                                                {.header = 8, 12, 4},  {.header = 8, 12, 8}},
                                      NARROW[] = {{.header = 8, 12, 4}};
    const struct hprof_graph *graph = distances->graph;
    bool is_wide = graph->reader.id_size == WORD;
    const struct object_layout *layouts = is_wide ? WIDE : NARROW;
    struct object_layout best = *layouts;
    best.alignment = WORD;
    best.fills_gaps = true;
    int64_t most = 0;
    for (size_t i = 0; i < 2 * (is_wide ? COUNT_OF(WIDE) : COUNT_OF(NARROW)); i++) {
        struct object_layout layout = layouts[i / 2];
        layout.alignment = 1U << __builtin_ctzll(graph->id_bits | LARGEST_ALIGNMENT);
        layout.fills_gaps = i % 2 == 0;
        layout.is_inferred = true;
        struct score score = score_of(distances, &layout);
        log_debug("hprof: headers of %u and %u, references of %u%s: %" PRId64 " of %" PRId64,
                  layout.header, layout.array_header, layout.reference,
                  layout.fills_gaps ? ", filled gaps" : "", score.points, score.shapes);
        if (layout.alignment >= WORD && score.points > MAX(most, score.shapes / 8)) {
            most = score.points;
            best = layout;
        }
    }
    return best;
}

static uint64_t size_of_statics(const struct dump_class *class, unsigned reference) {
    uint64_t size = 0;
    for (uint32_t i = 0; i < class->record.static_count; i++)
        if (class->statics[i].name[0] != '<') /* as in <resolved_references>, which is no field */
            size += hprof_value_size(class->statics[i].type, reference);
    return align_up(size, WORD);
}

/* The most that all of its subclasses leave room for, as one of them may be followed by garbage. */
static void measure_hidden_bytes(const struct distances *distances) {
    struct hprof_graph *graph = distances->graph;
    lay_out_classes(graph, &graph->layout);
    for (size_t i = 0; i < graph->lineage.count; i++) {
        struct dump_class *class = graph->lineage.items[i];
        class->measured = is_measured(class) ? class : class->super ? class->super->measured : NULL;
        uint64_t room = distances->of_classes[class->base.number] - class->instance_size;
        if (class->measured && room < (class->measured->room ?: MOST_PADDING))
            class->measured->room = room + 1;
    }
    for (size_t i = 0; i < graph->classes.count; i++) {
        struct dump_class *class = graph->classes.items[i];
        uint64_t room = class->room ? class->room - 1 : 0;
        /* Some of the room is only due to the alignment. */
        uint64_t likely = room >= PADDING ? align_down(room, PADDING) + -class->instance_size % WORD
                          : strcmp(class->base.name, "java/lang/Thread") == 0 ? INJECTED_INTO_THREAD
                                                                              : room;
        class->hidden_bytes = room - likely < graph->layout.alignment ? likely : room;
    }
}

static void settle_sizes(const struct distances *distances) {
    struct hprof_graph *graph = distances->graph;
    if (graph->layout.is_inferred)
        measure_hidden_bytes(distances);
    lay_out_classes(graph, &graph->layout);
    for (size_t i = 0; i < graph->classes.count; i++) {
        struct dump_class *class = graph->classes.items[i];
        uint64_t size = align_up(class->instance_size, graph->layout.alignment);
        uint64_t distance = distances->of_classes[i];
        class->instance_size =
            class->measured && distance && distance < size + SMALLEST_OBJECT ? distance : size;
        class->static_size = size_of_statics(class, graph->layout.reference);
    }
}

bool infer_sizes(struct hprof_graph *graph, struct error *error) {
    AUTO_FREE uint32_t *of_classes = calloc(graph->classes.count, sizeof *of_classes);
    struct distances distances = {graph, .of_classes = of_classes};
    if (!of_classes)
        return error_no_memory(error);
    graph->layout = (struct object_layout){.reference = WORD, .alignment = WORD};
    if (!visit_dump_objects(&graph->base, (struct range){0}, note_distances, &distances, error))
        return false;
    /* Even the smallest has frames, so its distance says nothing of its fields. */
    of_classes[graph->chunk_class->base.number] = 0;
    graph->layout = choose_layout(&distances);
    settle_sizes(&distances);
    return true;
}

/* Finds where in the file each object is: one pass for the ids, and one for their offsets. */
#include "graph/hprof/parts.h"

#define PART_BYTES MIB
#define MOVES_PER_CHECK 16
/* An index of scattered ids would take far more than a list of them. */
#define SPARE_INDEX_BYTES (8 * MIB)

/* Whole entries. Later passes share these out, since a file may have only one segment. */
struct part {
    struct range range;
    uint64_t objects, first; /* how many it has, and how many come before it */
};

struct indexing {
    struct hprof_graph *graph;
    pthread_mutex_t lock;
    ARRAY_OF(struct part) parts;
    uint64_t objects;
    atomic_bool needs_numbers;
};

struct id_adder {
    struct index_adder adder;
    uint64_t bits;
    unsigned moves;
};

static bool is_index_small(struct hprof_graph *graph) {
    pthread_mutex_lock(&graph->index.lock);
    bool is_small = graph->index.arena.size < graph->reader.size / 2 + SPARE_INDEX_BYTES;
    pthread_mutex_unlock(&graph->index.lock);
    return is_small;
}

static inline void add_id(struct indexing *indexing, struct id_adder *ids, uint64_t id) {
    ids->bits |= id;
    if (atomic_load_explicit(&indexing->needs_numbers, memory_order_relaxed))
        return;
    bool moves = (id ^ ids->adder.group_begin) >> INDEX_BLOCK_SHIFT;
    if (id % WORD ||
        (moves && ids->moves++ % MOVES_PER_CHECK == 0 && !is_index_small(indexing->graph)) ||
        !address_index_add(&indexing->graph->index, &ids->adder, id))
        indexing->needs_numbers = true;
}

/* From the start of `part`, up to its end or PART_BYTES. It ends the part at any damage. */
static bool scan_part(struct indexing *indexing, struct part *part) {
    struct hprof_graph *graph = indexing->graph;
    const struct hprof_reader *reader = &graph->reader;
    const uint8_t *at = reader->bytes + part->range.begin, *end = reader->bytes + part->range.end;
    const uint8_t *enough = at + MIN(range_size(part->range), PART_BYTES);
    ARRAY_OF(uint64_t) others = {0};
    struct id_adder ids = {0};
    bool has_room = true;
    for (struct hprof_entry entry; at < enough && hprof_read_entry(reader, at, end, &entry);
         at = entry.end) {
        uint64_t offset = (uint64_t)(at - reader->bytes);
        if (entry.id && hprof_is_object(entry.tag)) {
            part->objects++;
            add_id(indexing, &ids, entry.id);
        }
        if (entry.id && (entry.tag == HPROF_CLASS || !hprof_is_object(entry.tag)))
            has_room &= ARRAY_APPEND(&others, &offset, 1);
    }
    index_adder_flush(&ids.adder);
    part->range.end = (uint64_t)(at - reader->bytes);
    pthread_mutex_lock(&indexing->lock);
    graph->id_bits |= ids.bits;
    has_room = has_room && (!part->objects || ARRAY_APPEND(&indexing->parts, part, 1)) &&
               ARRAY_APPEND(&graph->classes_and_roots, others.items, others.count);
    pthread_mutex_unlock(&indexing->lock);
    free(others.items);
    return has_room;
}

static bool scan_segment(struct hprof_job *job, unsigned worker, size_t task, struct error *error) {
    struct hprof_reader *reader = &job->graph->reader;
    (void)worker;
    for (struct range rest = reader->segments.items[task]; range_size(rest);) {
        struct part part = {.range = rest};
        if (!scan_part(job->context, &part))
            return error_no_memory(error);
        if (!range_size(part.range)) {
            __atomic_fetch_add(&reader->skipped, range_size(rest), __ATOMIC_RELAXED);
            break;
        }
        if (!job_goes_on(job, range_size(part.range), error))
            return false;
        rest.begin = part.range.end;
    }
    return true;
}

static bool list_ids(struct hprof_job *job, unsigned worker, size_t task, struct error *error) {
    struct hprof_graph *graph = job->graph;
    const struct part *part = &((struct indexing *)job->context)->parts.items[task];
    const uint8_t *at = graph->reader.bytes + part->range.begin;
    (void)worker;
    for (uint64_t *id = graph->ids + part->first; id < graph->ids + part->first + part->objects;) {
        struct hprof_entry entry = entry_at(graph, at);
        if (entry.id && hprof_is_object(entry.tag))
            *id++ = entry.id;
        at = entry.end;
    }
    return job_goes_on(job, range_size(part->range), error);
}

static inline void set_offset(struct hprof_graph *graph, uint64_t id, uint64_t offset) {
    uint32_t rank = rank_of_address(&graph->index, graph->ids ? numbered_address(graph, id) : id);
    uint8_t *place = graph->offsets + (uint64_t)rank * graph->offset_size;
    memcpy(place, &offset, sizeof(uint32_t));
    for (unsigned i = sizeof(uint32_t); i < graph->offset_size; i++)
        place[i] = (uint8_t)(offset >> 8 * i);
}

static bool note_offsets(struct hprof_job *job, unsigned worker, size_t task, struct error *error) {
    struct hprof_graph *graph = job->graph;
    struct range range = ((struct indexing *)job->context)->parts.items[task].range;
    (void)worker;
    for (uint64_t offset = range.begin; offset < range.end;) {
        struct hprof_entry entry = entry_at(graph, graph->reader.bytes + offset);
        if (entry.id && hprof_is_object(entry.tag))
            set_offset(graph, entry.id, offset);
        offset = (uint64_t)(entry.end - graph->reader.bytes);
    }
    return job_goes_on(job, range_size(range), error);
}

static bool pass_over_parts(struct indexing *indexing, typeof(note_offsets) *work, bool is_serial,
                            struct error *error) {
    struct hprof_graph *graph = indexing->graph;
    return run_job(&(struct hprof_job){graph, "Indexing the objects", indexing->parts.count,
                                       graph->reader.size, work, indexing, .is_serial = is_serial},
                   error);
}

static bool number_objects(struct indexing *indexing, struct error *error) {
    struct hprof_graph *graph = indexing->graph;
    address_index_clear(&graph->index);
    if (!(graph->ids = work_alloc(&graph->space, indexing->objects, sizeof(uint64_t), error)) ||
        !pass_over_parts(indexing, list_ids, false, error))
        return false;
    sort_by_address(graph->ids, indexing->objects, sizeof(uint64_t));
    struct index_adder adder = {0};
    for (uint64_t i = 0, count = 0; i < indexing->objects; i++) {
        if (count && graph->ids[i] == graph->ids[count - 1])
            continue;
        graph->ids[count++] = graph->ids[i];
        if (!address_index_add(&graph->index, &adder, count * WORD))
            return error_no_memory(error);
    }
    index_adder_flush(&adder);
    return true;
}

uint64_t numbered_address(const struct hprof_graph *graph, uint64_t id) {
    const uint64_t *found = find_at_or_before(graph->ids, graph->index.count, sizeof id, id);
    return found && *found == id ? (uint64_t)(found - graph->ids + 1) * WORD : 0;
}

static bool index_parts(struct indexing *indexing, struct error *error) {
    struct hprof_graph *graph = indexing->graph;
    sort_by_address(indexing->parts.items, indexing->parts.count, sizeof(struct part));
    sort_by_address(graph->classes_and_roots.items, graph->classes_and_roots.count,
                    sizeof(uint64_t));
    for (size_t i = 0; i < indexing->parts.count; i++) {
        indexing->parts.items[i].first = indexing->objects;
        indexing->objects += indexing->parts.items[i].objects;
    }
    if (indexing->objects >= INT32_MAX)
        return error_set(error, ERROR_UNSUPPORTED, "%s has %" PRIu64 " objects; the limit is %d",
                         graph->request.name, indexing->objects, INT32_MAX - 1);
    if (indexing->needs_numbers && !number_objects(indexing, error))
        return false;
    address_index_seal(&graph->index);
    for (graph->offset_size = sizeof(uint32_t); graph->reader.size >> 8 * graph->offset_size;)
        graph->offset_size++;
    /* Of several entries with one id the last counts, unless one of them is a class. */
    bool has_repeats = indexing->objects != graph->index.count;
    if (!(graph->offsets =
              work_alloc(&graph->space, graph->index.count + 1, graph->offset_size, error)) ||
        !pass_over_parts(indexing, note_offsets, has_repeats, error))
        return false;
    for (size_t i = 0; has_repeats && i < graph->classes_and_roots.count; i++) {
        uint64_t offset = graph->classes_and_roots.items[i];
        struct hprof_entry entry = entry_at(graph, graph->reader.bytes + offset);
        if (entry.tag == HPROF_CLASS)
            set_offset(graph, entry.id, offset);
    }
    return true;
}

bool index_entries(struct hprof_graph *graph, struct error *error) {
    struct indexing indexing = {graph, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct hprof_job scan = {
        graph,        "Reading the file",  graph->reader.segments.count, graph->reader.size,
        scan_segment, .context = &indexing};
    bool succeeded = run_job(&scan, error) && index_parts(&indexing, error);
    free(indexing.parts.items);
    graph->base.index = &graph->index;
    return succeeded;
}

#include "analysis/heap/histogram.h"

#include "base/chain.h"
#include "hotspot/objects/object_size.h"
#include "hotspot/objects/objects.h"

static int by_size(const void *left, const void *right) {
    const struct histogram_row *a = left, *b = right;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return strcmp(a->name ?: "", b->name ?: "") ?: (a->klass > b->klass) - (a->klass < b->klass);
}

/* It merges the rows of one class, and drops the empty ones. */
static void arrange(struct histogram *histogram) {
    struct histogram_row *rows = histogram->rows.items;
    size_t count = 0;
    sort_by_address(rows, histogram->rows.count, sizeof *rows);
    for (size_t i = 0; i < histogram->rows.count; i++) {
        if (count && rows[count - 1].klass == rows[i].klass) {
            rows[count - 1].count += rows[i].count;
            rows[count - 1].bytes += rows[i].bytes;
        } else if (rows[i].count) {
            rows[count++] = rows[i];
        }
    }
    histogram->rows.count = count;
    if (count)
        qsort(rows, count, sizeof *rows, by_size);
}

static bool count_objects(void *parts, unsigned worker, const struct graph_object *objects,
                          size_t count, struct error *error) {
    struct histogram *own = (struct histogram *)parts + worker;
    for (const struct graph_object *object = objects; object < objects + count; object++) {
        struct histogram_row *row = ARRAY_REACH(&own->rows, object->class->number);
        if (!row)
            return error_no_memory(error);
        if (!row->count++)
            *row = (struct histogram_row){object->class->id, 1, .name = object->class->name};
        row->bytes += object->size;
    }
    return true;
}

bool histogram_of_heap(struct object_graph *graph, struct histogram *histogram,
                       struct error *error) {
    struct histogram parts[GRAPH_WORKERS] = {0};
    bool succeeded =
        graph->operations->visit_objects(graph, (struct range){0}, count_objects, parts, error);
    for (size_t i = 0; i < GRAPH_WORKERS; i++) {
        AUTO_FREE struct histogram_row *rows = parts[i].rows.items;
        succeeded = succeeded && (ARRAY_APPEND(&histogram->rows, rows, parts[i].rows.count) ||
                                  error_no_memory(error));
    }
    arrange(histogram);
    return succeeded;
}

uint64_t finalizer_class(struct jvm *jvm) {
    AUTO_VIEW struct view view;
    view_open(&view, jvm, NULL);
    return boot_class_named(&view, "java/lang/ref/Finalizer");
}

bool histogram_of_finalizers(struct inspection *inspection, uint64_t finalizer,
                             struct histogram *histogram, struct error *error) {
    enum { ROWS_PER_MERGE = 65536, LONGEST_QUEUE = INT32_MAX };
    struct view *view = inspection->view;
    if (!inspection_can_read_objects(inspection, error))
        return false;
    uint64_t reference_class = class_ancestor_named(view, finalizer, REFERENCE_CLASS);
    /* A Finalizer has a `next` of its own, for another list. */
    struct java_field next_in_queue = class_field(view, reference_class, "next");
    uint64_t queue =
        object_in_field(view, class_mirror(view, finalizer), class_field(view, finalizer, "queue"));
    uint64_t link = object_at(view, queue, "head");
    if (!queue)
        return error_set(error, ERROR_BAD_DATA, "the finalizer's queue cannot be read");
    histogram->pending = number_at(view, queue, "queueLength");
    /* A thread may have linked one more and not yet counted it. The last links to itself. */
    uint64_t most = (uint64_t)MIN(MAX(histogram->pending, 0), LONGEST_QUEUE) + 1;
    for (struct chain chain = {0}; link;) {
        uint64_t object = object_at(view, link, "referent"),
                 next = object_in_field(view, link, next_in_queue);
        uint64_t klass = object_class(view, object);
        struct histogram_row row = {klass, 1, object_size(view, object), class_name(view, klass)};
        if (!chain_goes_on(&chain, link, most) || !row.bytes)
            return error_set(error, ERROR_BAD_DATA, "the finalizer's queue is damaged");
        if (!ARRAY_APPEND(&histogram->rows, &row, 1))
            return error_no_memory(error);
        if (chain.length % ROWS_PER_MERGE == 0)
            arrange(histogram);
        if (!inspection_goes_on(inspection, error))
            return false;
        link = next == link ? 0 : next;
    }
    arrange(histogram);
    return true;
}

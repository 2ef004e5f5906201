#include "compat/heap_walk_text.h"

#include "render/names.h"

static void write_cell(struct writer *out, uint64_t number) {
    write_format(out, "%" PRIu64, number);
    write_literal(out, "\t");
}

static void write_class_cell(struct writer *out, const struct histogram_row *row) {
    if (!row->name)
        write_format(out, "* the class at " ADDRESS_FORMAT, row->klass);
    else
        write_class_name(out, row->name);
    write_literal(out, "\n");
}

void render_histogram_text(struct writer *out, const void *result) {
    const struct histogram *histogram = result;
    uint64_t count = 0, bytes = 0;
    write_literal(out,
                  "Object Histogram:\n\nnum \t  #instances\t#bytes\tClass description\n"
                  "--------------------------------------------------------------------------\n");
    for (size_t i = 0; i < histogram->rows.count; i++) {
        const struct histogram_row *row = &histogram->rows.items[i];
        count += row->count;
        bytes += row->bytes;
        if (!histogram_shows(histogram, i))
            continue;
        write_format(out, "%zu:", i + 1);
        write_literal(out, "\t\t");
        write_cell(out, row->count);
        write_cell(out, row->bytes);
        write_class_cell(out, row);
    }
    write_literal(out, "Total : \t");
    write_cell(out, count);
    write_line(out, "%" PRIu64, bytes);
}

void render_finalizers_text(struct writer *out, const void *result) {
    const struct histogram *histogram = result;
    write_line(out, "Number of objects pending for finalization: %" PRId64, histogram->pending);
    if (histogram->rows.count)
        write_literal(out, "\nCount\tClass description\n"
                           "-------------------------------------------------------\n");
    for (size_t i = 0; i < histogram->rows.count; i++) {
        write_cell(out, histogram->rows.items[i].count);
        write_class_cell(out, &histogram->rows.items[i]);
    }
}

static void write_loader_cell(struct writer *out, uint64_t loader, const char *if_null) {
    if (loader)
        write_address(out, loader);
    else
        write_literal(out, if_null);
    write_literal(out, "\t");
}

void render_loaders_text(struct writer *out, const void *result) {
    const loader_stat_list *rows = &((const struct loader_stats *)result)->rows;
    uint64_t classes = 0, bytes = 0;
    size_t alive = 0;
    write_literal(out, "class_loader\tclasses\tbytes\tparent_loader\talive?\ttype\n\n");
    for (size_t i = 0; i < rows->count; i++) {
        const struct loader_stat *row = &rows->items[i];
        write_loader_cell(out, row->object, "<bootstrap>");
        write_cell(out, row->classes);
        write_cell(out, row->bytes);
        write_loader_cell(out, row->parent, "  null  ");
        write_literal(out, row->strength <= WEAKEST_ALIVE ? "live\t" : "dead\t");
        if (row->object)
            write_line(out, "%s@" ADDRESS_FORMAT, row->class_name, row->klass);
        else
            write_line(out, "<internal>");
        classes += row->classes;
        bytes += row->bytes;
        alive += row->strength <= WEAKEST_ALIVE;
    }
    write_literal(out, "\ntotal = ");
    write_cell(out, rows->count);
    write_cell(out, classes);
    write_cell(out, bytes);
    write_literal(out, "    N/A    \t");
    write_format(out, "alive=%zu, dead=%zu", alive, rows->count - alive);
    write_literal(out, "\t    N/A    \n");
}

void render_loader_sums_text(struct writer *out, const void *result) {
    const struct loader_stats *stats = result;
    write_literal(out, "loaders\talive\tclasses\tbytes\ttype\n\n");
    for (size_t i = 0; i < stats->sums.count; i++) {
        const struct loader_class_sum *sum = &stats->sums.items[i];
        write_cell(out, sum->loaders);
        write_cell(out, sum->alive);
        write_cell(out, sum->classes);
        write_cell(out, sum->bytes);
        write_class_name(out, sum->class_name ?: "<bootstrap>");
        write_literal(out, "\n");
    }
}

void render_objects_text(struct writer *out, const void *result) {
    const object_hits *hits = &((const struct found_objects *)result)->hits;
    for (size_t i = 0; i < hits->count; i++) {
        write_address(out, hits->items[i].address);
        write_line(out, " %s", hits->items[i].class_name);
    }
}

void render_holders_text(struct writer *out, const void *result) {
    const object_hits *hits = &((const struct found_objects *)result)->hits;
    for (size_t i = 0; i < hits->count; i++) {
        const struct object_hit *hit = &hits->items[i];
        write_line(out, "found in " ADDRESS_FORMAT, hit->address);
        write_line(out, "  %s, at offset %" PRIu64, hit->class_name, hit->offset);
    }
}

void render_places_text(struct writer *out, const void *result) {
    const object_hits *hits = &((const struct found_objects *)result)->hits;
    for (size_t i = 0; i < hits->count; i++) {
        const struct object_hit *hit = &hits->items[i];
        write_line(out, "found at " ADDRESS_FORMAT, hit->address + hit->offset);
        write_line(out, "  in the %s at " ADDRESS_FORMAT, hit->class_name, hit->address);
    }
}

void render_heap_dump_text(struct writer *out, const void *result) {
    write_line(out, "heap written to %s", ((const struct heap_dump *)result)->path);
}

void write_coverage(struct writer *out, const struct heap_coverage *coverage) {
    const char *prefix = "Incomplete: ";
    if (coverage->is_collecting)
        write_line(out, "%sa collection is under way, so objects may be missed or met twice",
                   prefix);
    if (coverage->skipped)
        write_line(out, "%s%" PRIu64 " of the heap's %" PRIu64 " bytes were skipped, because %s",
                   prefix, coverage->skipped, coverage->total, coverage->skip_reason);
    if (coverage->lost_references)
        write_line(out, "%s%" PRIu64 " %s could not be followed, so objects may be missed", prefix,
                   coverage->lost_references,
                   plural(coverage->lost_references, "reference", "references"));
    if (coverage->missing_roots)
        write_line(out, "%sobjects may be missed, because %s cannot be read", prefix,
                   coverage->missing_roots);
}

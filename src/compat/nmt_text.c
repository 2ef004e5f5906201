#include "compat/nmt_text.h"

#define KB "%" PRIu64 "KB"
#define COUNT "#%" PRIu64
#define CATEGORY_INDENT 28
#define SITE_INDENT 29

struct printer {
    struct writer *out;
    const struct nmt_report *report;
    const struct nmt *nmt;
    const struct nmt_dialect *dialect;
};

static void indent(const struct printer *printer, int width) {
    write_format(printer->out, "%*s", width, "");
}

/* For the lines that older releases end with a space. */
static void end_padded_line(const struct printer *printer) {
    write_literal(printer->out, printer->dialect->pads_lines ? " \n" : "\n");
}

__attribute__((format(printf, 2, 3))) static void write_figure(const struct printer *printer,
                                                               const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    indent(printer, CATEGORY_INDENT);
    write_format_list(printer->out, format, arguments);
    va_end(arguments);
    write_literal(printer->out, "\n");
}

static void write_sizes(const struct printer *printer, const char *before, struct nmt_mmap sizes) {
    write_format(printer->out, "%sreserved=" KB ", committed=" KB, before,
                 nmt_kilobytes(sizes.reserved), nmt_kilobytes(sizes.committed));
}

static void write_peak(const struct printer *printer, struct nmt_counter counter) {
    if (!printer->dialect->has_malloc_peaks)
        return;
    if (counter.peak_size == counter.size)
        write_literal(printer->out, " (at peak)");
    else if (counter.peak_size > counter.size)
        write_format(printer->out, " (peak=" KB " " COUNT ")", nmt_kilobytes(counter.peak_size),
                     counter.peak_count);
}

/* `category` may be NULL. */
static void write_malloc(const struct printer *printer, struct nmt_counter counter,
                         const struct nmt_category *category) {
    write_format(printer->out, "(malloc=" KB, nmt_kilobytes(counter.size));
    if (category && category->role != NMT_NONE)
        write_format(printer->out, " %s=%s", printer->dialect->says_tag ? "tag" : "type",
                     category->name);
    if (counter.count)
        write_format(printer->out, " " COUNT, counter.count);
    write_literal(printer->out, ")");
    write_peak(printer, counter);
}

static void write_metaspace(const struct printer *printer, const char *name,
                            const struct nmt_metaspace *space) {
    if (!space->is_known)
        return;
    uint64_t waste = space->committed - space->used - space->free;
    write_figure(printer, "(  %s)", name);
    write_figure(printer, "(    reserved=" KB ", committed=" KB ")", nmt_kilobytes(space->reserved),
                 nmt_kilobytes(space->committed));
    write_figure(printer, "(    used=" KB ")", nmt_kilobytes(space->used));
    if (printer->dialect->has_metaspace_free)
        write_figure(printer, "(    free=" KB ")", nmt_kilobytes(space->free));
    write_figure(printer, "(    waste=" KB " =%2.2f%%)", nmt_kilobytes(waste),
                 (double)(space->committed ? (float)waste * 100 / (float)space->committed : 0));
}

static void write_classes(const struct printer *printer) {
    const struct nmt *nmt = printer->nmt;
    write_figure(printer, "(classes " COUNT ")", nmt->instance_classes + nmt->array_classes);
    if (nmt->has_array_classes)
        write_figure(printer, "(  instance classes " COUNT ", array classes " COUNT ")",
                     nmt->instance_classes, nmt->array_classes);
}

static void write_threads(const struct printer *printer) {
    struct nmt_mmap stacks = printer->nmt->by_role[NMT_THREAD_STACK]->mmap;
    write_figure(printer, "(thread%s " COUNT ")", printer->dialect->says_threads ? "s" : "",
                 printer->nmt->threads);
    indent(printer, CATEGORY_INDENT);
    write_sizes(printer, "(stack: ", stacks);
    if (printer->dialect->has_mmap_peaks && stacks.peak)
        write_format(printer->out, ", peak=" KB, nmt_kilobytes(stacks.peak));
    write_literal(printer->out, ")\n");
}

/* Once all three kinds have peaks, what was large at some time is shown too. */
static bool weighs(const struct printer *printer, uint64_t size, uint64_t peak) {
    return nmt_kilobytes(MAX(size, printer->dialect->has_mmap_peaks ? peak : 0)) != 0;
}

static void write_counters(const struct printer *printer, const struct nmt_category *category) {
    struct nmt_counter malloced = category->malloc, arena = category->arena;
    struct nmt_mmap mmap = category->mmap;
    if (category->role == NMT_CHUNK && !printer->dialect->counts_chunks)
        malloced.count = 0;
    if (nmt_kilobytes(MAX(malloced.size, malloced.peak_size))) {
        indent(printer, CATEGORY_INDENT);
        write_malloc(printer, malloced, printer->dialect->says_tag ? category : NULL);
        end_padded_line(printer);
    }
    if (weighs(printer, mmap.reserved, mmap.peak)) {
        indent(printer, CATEGORY_INDENT);
        write_sizes(printer, "(mmap: ", mmap);
        if (printer->dialect->has_mmap_peaks && mmap.peak == mmap.committed)
            write_literal(printer->out, ", at peak");
        else if (printer->dialect->has_mmap_peaks)
            write_format(printer->out, ", peak=" KB, nmt_kilobytes(mmap.peak));
        write_literal(printer->out, ")");
        end_padded_line(printer);
    }
    if (weighs(printer, arena.size, arena.peak_size)) {
        indent(printer, CATEGORY_INDENT);
        write_format(printer->out, "(arena=" KB " " COUNT ")", nmt_kilobytes(arena.size),
                     arena.count);
        write_peak(printer, arena);
        write_literal(printer->out, "\n");
    }
}

static void write_category(const struct printer *printer, const struct nmt_category *category) {
    const struct nmt *nmt = printer->nmt;
    struct nmt_mmap total = nmt_category_total(nmt, category);
    uint64_t malloc_peak = MAX(category->malloc.peak_size, category->arena.peak_size);
    if (!weighs(printer, total.reserved, MAX(malloc_peak, category->mmap.peak)))
        return;
    write_format(printer->out, "-%26s", category->name);
    write_sizes(printer, " (", total);
    if (category->role == NMT_SHARED_CLASSES && nmt->has_read_only)
        write_format(printer->out, ", readonly=" KB, nmt_kilobytes(nmt->read_only));
    write_literal(printer->out, ")\n");
    if (category->role == NMT_CLASS && nmt->has_classes)
        write_classes(printer);
    if (category->role == NMT_THREAD)
        write_threads(printer);
    write_counters(printer, category);
    if (category->role == NMT_TRACKING && nmt_kilobytes(nmt->overhead))
        write_figure(printer, "(tracking overhead=" KB ")", nmt_kilobytes(nmt->overhead));
    if (category->role == NMT_CLASS) {
        write_metaspace(printer, "Metadata:   ", &nmt->metadata);
        write_metaspace(printer, "Class space:", &nmt->class_space);
    }
    end_padded_line(printer);
}

static void write_summary(const struct printer *printer) {
    struct writer *out = printer->out;
    const struct nmt *nmt = printer->nmt;
    write_literal(out, "\nNative Memory Tracking:\n\n");
    if (printer->dialect->tells_omissions)
        write_literal(out, "(Omitting categories weighting less than 1KB)\n\n");
    write_sizes(printer, "Total: ", nmt_total(nmt));
    if (printer->dialect->splits_total) {
        write_literal(out, "\n");
        write_format(out, "       malloc: " KB " " COUNT, nmt_kilobytes(nmt->malloc.size),
                     nmt->malloc.count);
        if (printer->dialect->has_total_peak)
            write_format(out, ", peak=" KB " " COUNT, nmt_kilobytes(nmt->malloc.peak_size),
                         nmt->malloc.peak_count);
        write_literal(out, "\n");
        write_sizes(printer, "       mmap:   ", nmt_mmap_total(nmt));
    }
    write_literal(out, printer->dialect->tells_omissions ? "\n\n" : "\n");
    for (size_t i = 0; i < nmt->category_count; i++)
        if (nmt->categories[i].role != NMT_THREAD_STACK)
            write_category(printer, &nmt->categories[i]);
}

static void write_function(const struct printer *printer, const struct site *site) {
    struct writer *out = printer->out;
    if (site->name)
        write_format(out, "%s%s", printer->dialect->spaces_frames ? " " : "", site->name);
    if (site->name && !site->inlined)
        write_format(out, "+0x%" PRIx64, site->name_offset);
    if (site->file)
        write_format(out, "   (%s:%d)", site->file, site->line);
    if (site->inlined)
        write_literal(out, " inlined");
    else if (!site->name)
        write_format(out, " in %s+0x%" PRIx64, site->module, site->module_offset);
    else if (strcmp(site->module, "libjvm.so") != 0)
        write_format(out, " in %s", site->module);
}

static void write_stack(const struct printer *printer, const struct nmt_stack *stack, int width) {
    for (size_t i = 0; i < NMT_STACK_DEPTH && stack->pcs[i]; i++) {
        const struct place *place = nmt_place(printer->report, stack->pcs[i]);
        for (size_t j = 0; j < (place ? place->count : 1); j++) {
            write_format(printer->out, "%*s[" ADDRESS_FORMAT "]", width, "", stack->pcs[i]);
            if (place)
                write_function(printer, &place->sites[j]);
            write_literal(printer->out, "\n");
        }
    }
}

/* `category` may be NULL. */
static void write_range(const struct printer *printer, struct range range, const char *state,
                        const struct nmt_category *category, const struct nmt_stack *stack,
                        int width) {
    write_format(printer->out, "[" ADDRESS_FORMAT " - " ADDRESS_FORMAT "] %s " KB, range.begin,
                 range.end, state, nmt_kilobytes(range_size(range)));
    if (category)
        write_format(printer->out, " for %s", category->name);
    if (stack->pcs[0])
        write_literal(printer->out, " from\n");
    else
        end_padded_line(printer);
    write_stack(printer, stack, width);
}

static void write_region(const struct printer *printer, const struct nmt_region *region) {
    bool is_whole = printer->nmt->measures_stacks
                        ? nmt_region_committed(region) == range_size(region->range)
                        : region->is_marked_whole;
    end_padded_line(printer);
    write_range(printer, region->range, is_whole ? "reserved and committed" : "reserved",
                region->category, &region->stack, 4);
    const struct nmt_commit *commits = region->commits.items;
    if (is_whole && region->commits.count == 1 &&
        memcmp(&commits->stack, &region->stack, sizeof region->stack) == 0)
        return;
    for (size_t i = 0; i < region->commits.count; i++) {
        write_literal(printer->out, printer->dialect->pads_lines ? "\n\t" : "\n        ");
        write_range(printer, commits[i].range, "committed", NULL, &commits[i].stack, 12);
    }
}

static void write_files(const struct printer *printer) {
    write_literal(printer->out, "\nMemory file details\n\n");
    for (size_t i = 0; i < printer->nmt->files.count; i++) {
        const struct nmt_file *file = &printer->nmt->files.items[i];
        write_line(printer->out, "Memory map of %s", file->name);
        write_literal(printer->out, "\n");
        for (size_t j = 0; j < file->regions.count; j++) {
            const struct nmt_region *region = &file->regions.items[j];
            write_range(printer, region->range, "allocated", region->category, &region->stack, 4);
            write_literal(printer->out, "\n");
        }
    }
}

static void write_site(const struct printer *printer, const struct nmt_site *site) {
    const struct nmt_dialect *dialect = printer->dialect;
    write_stack(printer, &site->stack, 0);
    indent(printer, SITE_INDENT);
    if (site->malloc.size) {
        write_literal(printer->out, dialect->pads_lines ? "" : "(");
        write_malloc(printer, site->malloc, site->category);
        write_literal(printer->out, dialect->pads_lines ? "\n\n" : ")\n\n");
        return;
    }
    write_sizes(printer, "(", site->mmap);
    if (dialect->tags_mmap_sites && site->category->role != NMT_NONE)
        write_format(printer->out, " %s=%s", dialect->says_tag ? "Tag" : "Type",
                     site->category->name);
    write_literal(printer->out, ")\n\n");
}

static void write_details(const struct printer *printer) {
    const struct nmt_report *report = printer->report;
    write_literal(printer->out, "Virtual memory map:\n");
    const nmt_regions *regions = &report->nmt.regions;
    for (size_t i = 0; i < regions->count; i++)
        write_region(printer,
                     &regions->items[printer->dialect->map_descends ? regions->count - 1 - i : i]);
    if (report->nmt.has_files)
        write_files(printer);
    write_literal(printer->out, "Details:\n\n");
    for (size_t i = 0; i < report->nmt.malloc_sites.count; i++)
        write_site(printer, &report->nmt.malloc_sites.items[i]);
    for (size_t i = 0; i < report->mmap_sites.count; i++)
        write_site(printer, &report->mmap_sites.items[i]);
    if (report->omitted_sites && printer->dialect->tells_omissions) {
        write_line(printer->out, "(%zu call sites weighting less than 1KB each omitted.)",
                   report->omitted_sites);
        write_literal(printer->out, "\n");
    }
}

void write_nmt_text(struct writer *out, const struct nmt_report *report) {
    struct printer printer = {out, report, &report->nmt, &report->nmt.dialect};
    write_summary(&printer);
    if (report->nmt.is_detailed)
        write_details(&printer);
}

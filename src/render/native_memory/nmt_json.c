#include "render/native_memory/nmt_json.h"

#include "render/json/stack_json.h"

static void put_counter(yajl_gen json, const char *key, const struct nmt *nmt,
                        struct nmt_counter counter) {
    JSON_OBJECT (json, key) {
        json_unsigned(json, "bytes", counter.size);
        json_unsigned(json, "count", counter.count);
        if (nmt->dialect.has_malloc_peaks) {
            json_unsigned(json, "peak_bytes", counter.peak_size);
            json_unsigned(json, "peak_count", counter.peak_count);
        }
    }
}

static void put_sizes(yajl_gen json, uint64_t reserved, uint64_t committed) {
    json_unsigned(json, "reserved", reserved);
    json_unsigned(json, "committed", committed);
}

static void put_mmap(yajl_gen json, const char *key, const struct nmt *nmt, struct nmt_mmap mmap) {
    JSON_OBJECT (json, key) {
        put_sizes(json, mmap.reserved, mmap.committed);
        if (nmt->dialect.has_mmap_peaks)
            json_positive(json, "peak", (int64_t)mmap.peak);
    }
}

static void put_metaspace(yajl_gen json, const char *key, const struct nmt_metaspace *space) {
    if (space->is_known)
        JSON_OBJECT (json, key) {
            put_sizes(json, space->reserved, space->committed);
            json_unsigned(json, "used", space->used);
            json_positive(json, "free", (int64_t)space->free);
        }
}

static void put_category(yajl_gen json, const struct nmt *nmt,
                         const struct nmt_category *category) {
    struct nmt_mmap total = nmt_category_total(nmt, category);
    json_string(json, "name", category->name);
    put_sizes(json, total.reserved, total.committed);
    put_counter(json, "malloc", nmt, category->malloc);
    put_counter(json, "arena", nmt, category->arena);
    put_mmap(json, "mmap", nmt, category->mmap);
    if (category->role == NMT_CLASS) {
        json_positive(json, "instance_classes", (int64_t)nmt->instance_classes);
        json_positive(json, "array_classes", (int64_t)nmt->array_classes);
        put_metaspace(json, "metadata", &nmt->metadata);
        put_metaspace(json, "class_space", &nmt->class_space);
    } else if (category->role == NMT_THREAD) {
        json_unsigned(json, "threads", nmt->threads);
        put_mmap(json, "stacks", nmt, nmt->by_role[NMT_THREAD_STACK]->mmap);
    } else if (category->role == NMT_TRACKING) {
        json_unsigned(json, "overhead", nmt->overhead);
    } else if (category->role == NMT_SHARED_CLASSES && nmt->has_read_only) {
        json_unsigned(json, "read_only", nmt->read_only);
    }
}

static void put_frames(yajl_gen json, const struct nmt_report *report,
                       const struct nmt_stack *stack) {
    JSON_ARRAY (json, "frames")
        for (size_t i = 0; i < NMT_STACK_DEPTH && stack->pcs[i]; i++) {
            const struct place *place = nmt_place(report, stack->pcs[i]);
            for (size_t j = 0; j < (place ? place->count : 1); j++)
                JSON_OBJECT (json, NULL) {
                    json_address(json, "pc", stack->pcs[i]);
                    if (place)
                        json_site_members(json, &place->sites[j]);
                }
        }
}

static void put_sites(yajl_gen json, const char *key, const struct nmt_report *report,
                      const nmt_sites *sites) {
    JSON_ARRAY (json, key)
        for (size_t i = 0; i < sites->count; i++)
            JSON_OBJECT (json, NULL) {
                const struct nmt_site *site = &sites->items[i];
                json_string(json, "category", site->category ? site->category->name : NULL);
                if (site->malloc.size)
                    put_counter(json, "malloc", &report->nmt, site->malloc);
                else
                    put_mmap(json, "mmap", &report->nmt, site->mmap);
                put_frames(json, report, &site->stack);
            }
}

static void put_commits(yajl_gen json, const struct nmt_report *report,
                        const struct nmt_region *region) {
    JSON_ARRAY (json, "committed")
        for (size_t i = 0; i < region->commits.count; i++)
            JSON_OBJECT (json, NULL) {
                json_range(json, "range", region->commits.items[i].range);
                put_frames(json, report, &region->commits.items[i].stack);
            }
}

static void put_regions(yajl_gen json, const struct nmt_report *report, const nmt_regions *regions,
                        bool with_commits) {
    JSON_ARRAY (json, "regions")
        for (size_t i = 0; i < regions->count; i++)
            JSON_OBJECT (json, NULL) {
                const struct nmt_region *region = &regions->items[i];
                json_range(json, "range", region->range);
                json_string(json, "category", region->category->name);
                put_frames(json, report, &region->stack);
                if (with_commits)
                    put_commits(json, report, region);
            }
}

static void put_details(yajl_gen json, const struct nmt_report *report) {
    const struct nmt *nmt = &report->nmt;
    put_regions(json, report, &nmt->regions, true);
    JSON_ARRAY (json, "files")
        for (size_t i = 0; i < nmt->files.count; i++)
            JSON_OBJECT (json, NULL) {
                json_string(json, "name", nmt->files.items[i].name);
                put_regions(json, report, &nmt->files.items[i].regions, false);
            }
    put_sites(json, "malloc_sites", report, &nmt->malloc_sites);
    put_sites(json, "mmap_sites", report, &report->mmap_sites);
    json_unsigned(json, "omitted_sites", report->omitted_sites);
}

static void put_report(yajl_gen json, const struct nmt_report *report) {
    const struct nmt *nmt = &report->nmt;
    struct nmt_mmap total = nmt_total(nmt);
    json_string(json, "level", nmt->is_detailed ? "detail" : "summary");
    put_sizes(json, total.reserved, total.committed);
    put_counter(json, "malloc", nmt, nmt->malloc);
    put_mmap(json, "mmap", nmt, nmt_mmap_total(nmt));
    json_flag(json, "stacks_estimated", report->estimates_stacks);
    JSON_ARRAY (json, "categories")
        for (size_t i = 0; i < nmt->category_count; i++)
            if (nmt->categories[i].role != NMT_THREAD_STACK)
                JSON_OBJECT (json, NULL)
                    put_category(json, nmt, &nmt->categories[i]);
    if (nmt->is_detailed)
        put_details(json, report);
    JSON_ARRAY (json, "gaps")
        for (size_t i = 0; i < nmt->gaps.count; i++)
            json_string(json, NULL, nmt->gaps.items[i]);
}

void write_nmt_json(struct writer *out, const struct nmt_report *report) {
    JSON_RECORD (json, out) {
        json_open_array(json, "findings");
        json_close_array(json);
        JSON_OBJECT (json, "nmt")
            put_report(json, report);
    }
}

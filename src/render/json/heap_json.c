#include "render/json/heap_json.h"

#include "analysis/heap/histogram.h"
#include "analysis/heap/loader_stats.h"
#include "analysis/heap/object_search.h"
#include "analysis/heap/referrers.h"
#include "analysis/heap_dump/heap_dump.h"
#include "hotspot/gc/heap_summary.h"
#include "render/json/stack_json.h"
#include "render/json/value_json.h"
#include "render/names.h"

static void put_space(yajl_gen json, const char *name, struct heap_space space, uint64_t free) {
    if (!range_size(space.range))
        return;
    JSON_OBJECT (json, NULL) {
        json_string(json, "name", name);
        json_range(json, "range", space.range);
        json_address(json, "top", space.top);
        json_unsigned(json, "capacity", space_usage(space).capacity);
        json_unsigned(json, "used", space_usage(space).used - free);
    }
}

static void put_regions(yajl_gen json, const char *name, struct heap_usage usage) {
    JSON_OBJECT (json, NULL) {
        json_string(json, "name", name);
        json_unsigned(json, "regions", usage.regions);
        json_unsigned(json, "capacity", usage.capacity);
        json_unsigned(json, "used", usage.used);
    }
}

static void put_summary(yajl_gen json, const struct heap_summary *heap) {
    static const char *const COLLECTORS[] = {[HEAP_SERIAL] = "serial",
                                             [HEAP_CMS] = "cms",
                                             [HEAP_PARALLEL] = "parallel",
                                             [HEAP_G1] = "g1",
                                             [HEAP_Z] = "zgc",
                                             [HEAP_EPSILON] = "epsilon",
                                             [HEAP_SHENANDOAH] = "shenandoah"};
    json_string(json, "collector", COLLECTORS[heap->kind]);
    json_flag(json, "collecting", heap->is_in_flux);
    json_range(json, "reserved", heap->reserved);
    if (heap->whole.capacity) {
        json_unsigned(json, "capacity", heap->whole.capacity);
        json_unsigned(json, "used", heap->whole.used);
    }
    json_positive(json, "committed", (int64_t)heap->committed);
    json_positive(json, "regions", (int64_t)heap->whole.regions);
    json_positive(json, "region_size", (int64_t)heap->region_size);
    JSON_ARRAY (json, "spaces") {
        put_space(json, "eden", heap->eden, 0);
        put_space(json, "from", heap->from, 0);
        put_space(json, "to", heap->to, 0);
        put_space(json, "old", heap->old, heap->old_free);
        if (heap->kind == HEAP_G1) {
            put_regions(json, "eden", heap->g1_eden);
            put_regions(json, "survivor", heap->g1_survivor);
            put_regions(json, "old", heap->g1_old);
        }
    }
}

void render_universe_json(struct writer *out, const void *result) {
    JSON_RECORD (json, out)
        put_summary(json, result);
}

void render_heap_report_json(struct writer *out, const void *result) {
    const struct heap_report *report = result;
    const struct heap_settings *settings = &report->settings;
    JSON_RECORD (json, out) {
        json_string(json, "report", "heap");
        put_summary(json, &report->summary);
        json_bool(json, "tlabs", settings->uses_tlabs);
        json_positive(json, "parallel_threads", settings->parallel_threads);
        JSON_OBJECT (json, "settings")
            for (size_t i = 0; i < settings->count; i++)
                json_unsigned(json, settings->items[i].name, settings->items[i].value);
    }
}

void render_g1_regions_json(struct writer *out, const void *result) {
    static const char *const TYPES[] = {
        [G1_FREE] = "free",
        [G1_EDEN] = "eden",
        [G1_SURVIVOR] = "survivor",
        [G1_STARTS_HUMONGOUS] = "starts_humongous",
        [G1_CONTINUES_HUMONGOUS] = "continues_humongous",
        [G1_ARCHIVE] = "archive",
        [G1_OLD] = "old",
    };
    const struct heap_summary *heap = result;
    JSON_RECORD (json, out) {
        json_flag(json, "collecting", heap->is_in_flux);
        JSON_ARRAY (json, "regions")
            for (size_t i = 0; i < heap->region_count; i++)
                JSON_OBJECT (json, NULL) {
                    json_range(json, "range", heap->regions[i].space.range);
                    json_address(json, "top", heap->regions[i].space.top);
                    json_string(json, "type", TYPES[heap->regions[i].type]);
                    json_flag(json, "pinned", heap->regions[i].is_pinned);
                }
    }
}

void render_modules_json(struct writer *out, const void *result) {
    const struct modules *modules = *(const struct modules *const *)result;
    JSON_RECORD (json, out) {
        json_string(json, "report", "modules");
        JSON_ARRAY (json, "modules")
            for (size_t i = 0; i < modules->loaded.count; i++)
                JSON_OBJECT (json, NULL) {
                    const struct module *module = modules->loaded.items[i].module;
                    json_string(json, "path", module->path);
                    json_range(json, "range", module->range);
                    json_flag(json, "deleted", module->mapping.deleted);
                }
    }
}

void json_coverage(yajl_gen json, const struct heap_coverage *coverage) {
    json_bool(json, "complete", coverage_is_whole(coverage));
    json_flag(json, "reachable_only", coverage->is_reachable_only);
    json_flag(json, "collecting", coverage->is_collecting);
    json_positive(json, "skipped_bytes", (int64_t)coverage->skipped);
    json_string(json, "skip_reason", coverage->skipped ? coverage->skip_reason : NULL);
    json_positive(json, "lost_references", (int64_t)coverage->lost_references);
    json_string(json, "unreadable", coverage->missing_roots);
    json_positive(json, "allocating_threads", (int64_t)coverage->allocating_threads);
}

static void put_class(yajl_gen json, const char *key, const char *name) {
    if (name)
        JSON_WRITTEN(json, key, write_class_name, name);
}

static void put_rows(yajl_gen json, const struct histogram *histogram) {
    uint64_t count = 0, bytes = 0;
    JSON_ARRAY (json, "classes")
        for (size_t i = 0; i < histogram->rows.count && histogram_shows(histogram, i); i++)
            JSON_OBJECT (json, NULL) {
                const struct histogram_row *row = &histogram->rows.items[i];
                put_class(json, "name", row->name);
                json_address(json, "klass", row->klass);
                json_unsigned(json, "instances", row->count);
                json_unsigned(json, "bytes", row->bytes);
            }
    for (size_t i = 0; i < histogram->rows.count; i++) {
        count += histogram->rows.items[i].count;
        bytes += histogram->rows.items[i].bytes;
    }
    json_unsigned(json, "objects", count);
    json_unsigned(json, "bytes", bytes);
}

void render_histogram_json(struct writer *out, const void *result) {
    JSON_RECORD (json, out) {
        json_string(json, "report", "histogram");
        json_coverage(json, result);
        put_rows(json, result);
    }
}

void render_finalizers_json(struct writer *out, const void *result) {
    JSON_RECORD (json, out) {
        json_string(json, "report", "finalizers");
        json_number(json, "pending", ((const struct histogram *)result)->pending);
        put_rows(json, result);
    }
}

void render_loaders_json(struct writer *out, const void *result) {
    const struct loader_stats *stats = result;
    JSON_RECORD (json, out) {
        json_string(json, "report", "loaders");
        json_coverage(json, &stats->coverage);
        JSON_ARRAY (json, "loaders")
            for (size_t i = 0; i < stats->rows.count; i++)
                JSON_OBJECT (json, NULL) {
                    const struct loader_stat *row = &stats->rows.items[i];
                    bool is_alive = row->strength <= WEAKEST_ALIVE;
                    json_flag(json, "boot", !row->object);
                    json_pointer(json, "address", row->object);
                    put_class(json, "class", row->class_name);
                    json_pointer(json, "parent", row->parent);
                    json_unsigned(json, "classes", row->classes);
                    json_unsigned(json, "bytes", row->bytes);
                    json_bool(json, "alive", is_alive);
                    json_string(json, "strength", is_alive ? strength_name(row->strength) : NULL);
                }
    }
}

void render_loader_sums_json(struct writer *out, const void *result) {
    const struct loader_stats *stats = result;
    JSON_RECORD (json, out) {
        json_string(json, "report", "loader_classes");
        json_coverage(json, &stats->coverage);
        JSON_ARRAY (json, "loader_classes")
            for (size_t i = 0; i < stats->sums.count; i++)
                JSON_OBJECT (json, NULL) {
                    const struct loader_class_sum *sum = &stats->sums.items[i];
                    json_flag(json, "boot", !sum->class_name);
                    put_class(json, "class", sum->class_name);
                    json_unsigned(json, "loaders", sum->loaders);
                    json_unsigned(json, "alive", sum->alive);
                    json_unsigned(json, "classes", sum->classes);
                    json_unsigned(json, "bytes", sum->bytes);
                }
    }
}

static void render_hits(struct writer *out, const struct found_objects *found, bool has_offsets) {
    JSON_RECORD (json, out) {
        json_coverage(json, &found->coverage);
        JSON_ARRAY (json, "objects")
            for (size_t i = 0; i < found->hits.count; i++)
                JSON_OBJECT (json, NULL) {
                    json_address(json, "address", found->hits.items[i].address);
                    put_class(json, "class", found->hits.items[i].class_name);
                    if (has_offsets)
                        json_offset(json, "offset", found->hits.items[i].offset);
                }
    }
}

void render_objects_json(struct writer *out, const void *result) {
    render_hits(out, result, false);
}

void render_holders_json(struct writer *out, const void *result) {
    render_hits(out, result, true);
}

static void put_link(yajl_gen json, const struct object_link *link, uint64_t repeats) {
    static const char *const KINDS[] = {
        [EDGE_FIELD] = "field", [EDGE_STATIC] = "static",     [EDGE_ELEMENT] = "element",
        [EDGE_FRAME] = "frame", [EDGE_METADATA] = "metadata", [EDGE_CLASS] = "class"};
    JSON_OBJECT (json, NULL) {
        JSON_OBJECT (json, "holder")
            json_value_members(json, &link->holder);
        json_string(json, "kind", KINDS[link->kind]);
        json_string(json, "strength", strength_name(link->strength));
        json_string(json, "field", link->field);
        if (link->kind == EDGE_ELEMENT)
            json_unsigned(json, "index", link->index);
        json_positive(json, "repeats", (int64_t)repeats);
    }
}

static void put_root(yajl_gen json, const char *key, const struct graph_root *root) {
    static const char *const KINDS[] = {
        [ROOT_THREAD] = "thread", [ROOT_JAVA_FRAME] = "frame",      [ROOT_JNI_LOCAL] = "jni_local",
        [ROOT_CLASS] = "class",   [ROOT_JNI_GLOBAL] = "jni_global", [ROOT_VM] = "vm",
        [ROOT_WEAK] = "vm_weak"};
    JSON_OBJECT (json, key) {
        json_string(json, "kind", KINDS[root->kind]);
        json_flag(json, "guess", root->is_guess);
        json_string(json, "holder", root->holder);
        if (root->thread)
            JSON_OBJECT (json, "thread")
                json_thread_members(json, root->thread);
        if (root->thread && root->frame != SIZE_MAX)
            JSON_OBJECT (json, "frame")
                json_site_members(json, root->thread->frames[root->frame].site);
    }
}

void render_referrers_json(struct writer *out, const void *result) {
    const struct referrers *found = result;
    const struct root_path *path = &found->path;
    JSON_RECORD (json, out) {
        json_coverage(json, &found->coverage);
        JSON_OBJECT (json, "object")
            json_value_members(json, &found->object);
        json_string(json, "strength", strength_name(found->strength));
        if (!found->path_only) {
            JSON_ARRAY (json, "roots")
                for (size_t i = 0; i < found->roots.count; i++)
                    put_root(json, NULL, &found->roots.items[i]);
            JSON_ARRAY (json, "referrers")
                for (size_t i = 0; i < found->links.count; i++)
                    put_link(json, &found->links.items[i], 0);
            json_positive(json, "left_out", (int64_t)found->left_out);
        }
        if (found->strength != STRENGTH_NONE)
            JSON_OBJECT (json, "path") {
                JSON_ARRAY (json, "links")
                    for (size_t i = 0; i < path->links.count; i++)
                        put_link(json, &path->links.items[i].link, path->links.items[i].repeats);
                json_positive(json, "left_out", (int64_t)path->left_out);
                put_root(json, "root", &path->root);
            }
    }
}

void render_heap_dump_json(struct writer *out, const void *result) {
    const struct heap_dump *dump = result;
    JSON_RECORD (json, out) {
        json_string(json, "report", "dump");
        json_coverage(json, &dump->coverage);
        json_string(json, "path", dump->path);
        json_positive(json, "cut_arrays", (int64_t)dump->cut_arrays);
    }
}

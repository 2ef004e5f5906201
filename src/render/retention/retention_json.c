#include "render/retention/retention_json.h"

#include "analysis/retention/retention_report.h"
#include "render/json/findings_json.h"
#include "render/json/heap_json.h"
#include "render/retention/growth_output.h"
#include "render/retention/waste_json.h"

static void put_share(yajl_gen json, const char *key, const struct class_share *share) {
    JSON_OBJECT (json, key) {
        json_string(json, "class", share->class_name);
        json_unsigned(json, "instances", share->objects);
        json_unsigned(json, "retained", share->retained);
    }
}

static void put_path(yajl_gen json, const struct heap_path *path) {
    JSON_ARRAY (json, "path")
        for (size_t i = 0; i < path->steps.count; i++)
            json_string(json, NULL, path->steps.items[i]);
    json_string(json, "thread", path->thread);
}

static void put_object_members(yajl_gen json, const struct dominator_entry *entry) {
    json_string(json, "class", entry->class_name);
    json_pointer(json, "address", entry->address);
    json_string(json, "text", entry->text);
    json_string(json, "field", entry->field);
    json_unsigned(json, "shallow", entry->shallow);
    json_unsigned(json, "retained", entry->retained);
    json_unsigned(json, "objects", entry->objects);
}

// NOLINTNEXTLINE(misc-no-recursion): the tree's depth is limited
static void put_children(yajl_gen json, const char *key, const struct dominator_entry *entry) {
    JSON_ARRAY (json, key) {
        for (size_t i = 0; i < entry->children.count; i++) {
            JSON_OBJECT (json, NULL) {
                put_object_members(json, &entry->children.items[i]);
                put_children(json, "children", &entry->children.items[i]);
            }
        }
    }
    json_positive(json, "folded", (int64_t)entry->folded);
    if (entry->rest.count)
        JSON_ARRAY (json, "rest")
            for (size_t i = 0; i < entry->rest.count; i++)
                put_share(json, NULL, &entry->rest.items[i]);
}

static void put_classes(yajl_gen json, const struct class_row *rows, size_t count) {
    JSON_ARRAY (json, "classes") {
        for (const struct class_row *row = rows; row < rows + count; row++) {
            JSON_OBJECT (json, NULL) {
                json_string(json, "name", row->name);
                json_unsigned(json, "instances", row->instances);
                json_unsigned(json, "shallow", row->shallow);
                json_unsigned(json, "retained", row->retained);
            }
        }
    }
}

static void put_suspect(yajl_gen json, const struct heap_suspect *suspect) {
    JSON_OBJECT (json, NULL) {
        json_string(json, "class", suspect->class_name);
        json_address(json, "address", suspect->address);
        json_unsigned(json, "instances", suspect->instances);
        json_unsigned(json, "retained", suspect->retained);
        json_string(json, "strength", strength_name(suspect->strength));
        put_path(json, &suspect->path);
        if (suspect->contents.class_name)
            put_share(json, "contents", &suspect->contents);
    }
}

static void put_leak(yajl_gen json, const struct heap_leak *leak) {
    JSON_OBJECT (json, NULL) {
        json_string(json, "kind", leak->kind);
        json_string(json, "holder", leak->holder);
        json_string(json, "class", leak->class_name);
        json_unsigned(json, "count", leak->count);
        json_unsigned(json, "retained", leak->retained);
        json_positive(json, "classes", (int64_t)leak->classes);
        json_positive(json, "threads", (int64_t)leak->threads);
        put_path(json, &leak->path);
    }
}

static void put_loader(yajl_gen json, const struct loader_row *row) {
    JSON_OBJECT (json, NULL) {
        json_string(json, "class", row->class_name);
        json_pointer(json, "address", row->address);
        json_unsigned(json, "classes", row->classes);
        json_unsigned(json, "instances", row->instances);
        json_unsigned(json, "retained", row->retained);
    }
}

static void put_layout(yajl_gen json, const struct object_layout *layout) {
    JSON_OBJECT (json, "layout") {
        json_unsigned(json, "header", layout->header);
        json_unsigned(json, "array_header", layout->array_header);
        json_unsigned(json, "reference", layout->reference);
        json_unsigned(json, "alignment", layout->alignment);
        json_bool(json, "inferred", layout->is_inferred);
    }
}

static void put_strengths(yajl_gen json, const struct retention_report *report) {
    JSON_OBJECT (json, "reachability") {
        for (enum strength strength = 0; strength <= STRENGTH_NONE; strength++) {
            struct heap_amount amount = report->by_strength[strength];
            if (strength == STRENGTH_DISCOVERED)
                continue;
            JSON_OBJECT (json, strength == STRENGTH_NONE ? "garbage" : strength_name(strength)) {
                bool is_counted = strength != STRENGTH_NONE || !report->coverage.is_reachable_only;
                if (is_counted)
                    json_unsigned(json, "objects", amount.objects);
                json_unsigned(json, "bytes",
                              is_counted ? amount.bytes
                                         : report->coverage.total - MIN(report->reachable.bytes,
                                                                        report->coverage.total));
            }
        }
    }
}

void json_heap_totals(yajl_gen json, const struct retention_report *report) {
    json_unsigned(json, "objects", report->reachable.objects);
    json_unsigned(json, "bytes", report->reachable.bytes);
    put_strengths(json, report);
    json_coverage(json, &report->coverage);
}

void json_dominators(yajl_gen json, const struct retention_report *report) {
    put_children(json, "dominators", &report->roots);
}

void render_retention_json(struct writer *out, const void *result) {
    const struct retention_report *report = result;
    JSON_RECORD (json, out) {
        json_string(json, "kind", HEAP_RESULT_KIND);
        json_unsigned(json, "version", HEAP_RESULT_VERSION);
        json_string(json, "source", report->source);
        json_string(json, "assumption", report->assumption);
        if (report->layout.header)
            put_layout(json, &report->layout);
        json_positive(json, "pause_us", (int64_t)report->pause_us);
        json_heap_totals(json, report);
        json_findings(json, &report->findings);
        JSON_ARRAY (json, "suspects")
            for (size_t i = 0; i < report->suspects.count; i++)
                put_suspect(json, &report->suspects.items[i]);
        JSON_ARRAY (json, "leaks")
            for (size_t i = 0; i < report->leaks.count; i++)
                put_leak(json, &report->leaks.items[i]);
        json_waste(json, &report->waste);
        json_dominators(json, report);
        size_t most = report->limits_json ? report->top : SIZE_MAX;
        json_unsigned(json, "class_count", report->classes.count);
        put_classes(json, report->classes.items, MIN(report->classes.count, most));
        JSON_ARRAY (json, "loaders")
            for (size_t i = 0; i < MIN(report->loaders.count, most); i++)
                put_loader(json, &report->loaders.items[i]);
        json_stable_paths(json, &report->paths);
        json_growth(json, report);
    }
}

void render_retained_json(struct writer *out, const void *result) {
    const struct retained_report *report = result;
    JSON_RECORD (json, out) {
        put_object_members(json, &report->entry);
        json_coverage(json, &report->coverage);
        put_children(json, "children", &report->entry);
        if (report->entry.address) {
            json_string(json, "strength",
                        strength_name(report->is_garbage ? STRENGTH_NONE : report->strength));
            put_path(json, &report->path);
            JSON_ARRAY (json, "dominators")
                for (size_t i = 0; i < report->holders.count; i++)
                    JSON_OBJECT (json, NULL)
                        put_object_members(json, &report->holders.items[i]);
            put_classes(json, report->classes.items, report->classes.count);
        }
    }
}

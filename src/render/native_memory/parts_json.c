#include "render/native_memory/parts_output.h"

static void put_figure(yajl_gen json, const char *key, uint64_t figure) {
    if (figure != CGROUP_UNKNOWN)
        json_unsigned(json, key, figure);
}

void json_memory_totals(yajl_gen json, const struct memory_report *report) {
    const uint64_t *figures = report->cgroup.figures;
    json_string(json, "kind", MEMORY_RESULT_KIND);
    json_unsigned(json, "version", MEMORY_RESULT_VERSION);
    json_unsigned(json, "resident", report->resident);
    json_string(json, "counts", counting_name(report->counting));
    json_positive(json, "counted_again", (int64_t)report->counted_again);
    if (report->is_of_file)
        return;
    json_unsigned(json, "swapped", report->swapped);
    json_unsigned(json, "huge_pages", report->huge);
    json_positive(json, "pause_us", (int64_t)report->pause_us);
    if (figures[CGROUP_MEMORY_USED] != CGROUP_UNKNOWN)
        JSON_OBJECT (json, "cgroup") {
            put_figure(json, "memory_limit", figures[CGROUP_MEMORY_LIMIT]);
            put_figure(json, "memory_used", figures[CGROUP_MEMORY_USED]);
            put_figure(json, "page_cache", figures[CGROUP_PAGE_CACHE]);
        }
}

static void put_part(yajl_gen json, const struct memory_part *part) {
    json_unsigned(json, "resident", part->resident);
    json_positive(json, "used", (int64_t)part->used);
    json_positive(json, "committed", (int64_t)part->committed);
    json_positive(json, "limit", (int64_t)part->limit);
    json_positive(json, "swapped", (int64_t)part->swapped);
    json_positive(json, "count", (int64_t)part->count);
    JSON_ARRAY (json, "rows")
        for (size_t i = 0; i < part->rows.count; i++)
            JSON_OBJECT (json, NULL) {
                const struct memory_row *row = &part->rows.items[i];
                json_string(json, "name", row->name);
                json_unsigned(json, "resident", row->resident);
                json_positive(json, "count", (int64_t)row->count);
                json_pointer(json, "address", row->address);
            }
}

void json_memory_parts(yajl_gen json, const struct memory_report *report) {
    JSON_ARRAY (json, "parts")
        for (enum part_kind kind = 0; kind < PART_KIND_COUNT; kind++)
            JSON_OBJECT (json, NULL) {
                json_string(json, "kind", part_kind_name(kind));
                put_part(json, &report->parts[kind]);
            }
}

static void put_changes(yajl_gen json, const memory_change_list *changes, bool of_holders) {
    JSON_ARRAY (json, of_holders ? "holders" : "parts")
        for (size_t i = 0; i < changes->count; i++) {
            const struct memory_change *change = &changes->items[i];
            if (change->is_holder == of_holders)
                JSON_OBJECT (json, NULL) {
                    json_string(json, "kind", change->kind);
                    json_string(json, "name", change->name);
                    json_unsigned(json, "before", change->before);
                    json_unsigned(json, "after", change->after);
                    json_number(json, "grown", change_in_bytes(change));
                }
        }
}

void json_memory_growth(yajl_gen json, const struct memory_report *report) {
    const struct memory_growth *growth = &report->growth;
    if (growth->baseline)
        JSON_OBJECT (json, "growth") {
            json_unsigned(json, "before", growth->baseline->resident);
            json_number(json, "grown", (int64_t)(report->resident - growth->baseline->resident));
            put_changes(json, &growth->changes, false);
            put_changes(json, &growth->changes, true);
        }
}

#include "render/retention/growth_output.h"

#include "base/quantity.h"
#include "render/retention/retention_text.h"

static void write_rows(struct writer *out, const growth_rows *rows, size_t top, bool are_paths) {
    if (!rows->count)
        return;
    write_table_heading(out, are_paths
                                 ? "   Grown by       Before     Retained   More objects  Path"
                                 : "   Grown by       Before      Shallow  More instances  Class");
    for (const struct growth_row *row = rows->items; row < rows->items + MIN(rows->count, top);
         row++) {
        uint64_t now = are_paths ? row->now.objects : row->now.instances,
                 before = are_paths ? row->before.objects : row->before.instances;
        char more[sizeof(struct quantity) + 1] = "?";
        if (!row->is_bound)
            (void)snprintf(more, sizeof more, "%s%s", now < before ? "-" : "",
                           spell_count(MAX(now, before) - MIN(now, before)).text);
        write_line(out, "%c%10s  %c%10s   %10s %*s  %s", row->is_bound ? '>' : ' ',
                   spell_size(row->bytes).text, row->is_bound ? '<' : ' ',
                   spell_size(are_paths ? row->before.retained : row->before.shallow).text,
                   spell_size(are_paths ? row->now.retained : row->now.shallow).text,
                   are_paths ? 14 : 15, more, row->now.name);
    }
    write_more_rows(out, rows->count, top);
}

void write_growth(struct writer *out, const struct retention_report *report) {
    const struct heap_growth *growth = &report->growth;
    if (!growth->baseline)
        return;
    uint64_t now = report->reachable.bytes, before = growth->baseline->bytes;
    write_literal(out, "\n");
    write_line(out, "The baseline had %s objects in %s, so the heap has %s by %s.",
               spell_count(growth->baseline->objects).text, spell_size(before).text,
               now < before ? "shrunk" : "grown",
               spell_size(MAX(now, before) - MIN(now, before)).text);
    for (size_t i = 0; i < growth->caveats.count; i++)
        write_line(out, "%s", growth->caveats.items[i]);
    write_rows(out, &growth->paths, report->top, true);
    write_rows(out, &growth->classes, report->top, false);
}

static void put_amounts(yajl_gen json, const struct heap_part *part, bool is_path) {
    json_unsigned(json, "instances", part->instances);
    json_unsigned(json, is_path ? "objects" : "shallow", is_path ? part->objects : part->shallow);
    json_unsigned(json, "retained", part->retained);
}

static void put_part(yajl_gen json, const struct heap_part *part, bool is_path) {
    json_string(json, is_path ? "path" : "name", part->name);
    json_string(json, "class", part->class_name);
    put_amounts(json, part, is_path);
}

static void put_rows(yajl_gen json, const growth_rows *rows, size_t most, bool are_paths) {
    JSON_ARRAY (json, are_paths ? "paths" : "classes") {
        for (size_t i = 0; i < MIN(rows->count, most); i++) {
            const struct growth_row *row = &rows->items[i];
            JSON_OBJECT (json, NULL) {
                put_part(json, &row->now, are_paths);
                json_unsigned(json, "grown", row->bytes);
                json_flag(json, "at_least", row->is_bound);
                if (!row->is_bound)
                    JSON_OBJECT (json, "before")
                        put_amounts(json, &row->before, are_paths);
            }
        }
    }
}

void json_growth(yajl_gen json, const struct retention_report *report) {
    const struct heap_growth *growth = &report->growth;
    size_t most = report->limits_json ? report->top : SIZE_MAX;
    if (!growth->baseline)
        return;
    JSON_OBJECT (json, "growth") {
        JSON_OBJECT (json, "baseline") {
            json_string(json, "source", growth->baseline->source);
            json_unsigned(json, "objects", growth->baseline->objects);
            json_unsigned(json, "bytes", growth->baseline->bytes);
        }
        JSON_ARRAY (json, "caveats")
            for (size_t i = 0; i < growth->caveats.count; i++)
                json_string(json, NULL, growth->caveats.items[i]);
        put_rows(json, &growth->paths, most, true);
        put_rows(json, &growth->classes, most, false);
    }
}

void json_stable_paths(yajl_gen json, const struct heap_parts *paths) {
    json_unsigned(json, "path_floor", paths->floor);
    JSON_ARRAY (json, "paths") {
        for (size_t i = 0; i < paths->list.count; i++) {
            JSON_OBJECT (json, NULL) {
                put_part(json, &paths->list.items[i], true);
                json_flag(json, "undivided", paths->list.items[i].is_undivided);
            }
        }
    }
}

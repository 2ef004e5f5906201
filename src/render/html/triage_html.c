#include "render/html/triage_html.h"

#include "render/html/page.h"
#include "render/html/profile_html.h"
#include "render/html/threads_html.h"
#include "render/names.h"
#include "render/native_memory/parts_output.h"
#include "render/retention/retention_json.h"
#include "render/triage/triage_output.h"

EMBED(TRIAGE_PAGE, "src/render/html/triage.html");
EMBED(TRIAGE_SCRIPT, "src/render/html/triage.js");
EMBED(CHARTS_SCRIPT, "src/render/html/charts.js");

static const struct component CHARTS = {"", {CHARTS_SCRIPT}};

static void put_figure(yajl_gen json, const char *key, uint64_t figure) {
    if (is_measured(figure))
        json_unsigned(json, key, figure);
}

static void put_readings(yajl_gen json, const struct health *health) {
    JSON_ARRAY (json, "readings") {
        for (size_t i = 0; health && i < health->reading_count; i++) {
            const struct vitals *reading = &health->readings[i];
            JSON_OBJECT (json, NULL) {
                json_unsigned(json, "time_us", reading->time_us - health->readings[0].time_us);
                put_figure(json, "heap_used", reading->heap_used);
                put_figure(json, "resident", reading->resident);
                put_figure(json, "collections", reading->collections);
            }
        }
    }
}

static void put_memory(yajl_gen json, const struct memory_report *memory) {
    JSON_OBJECT (json, "memory") {
        json_memory_totals(json, memory);
        json_memory_parts(json, memory);
        JSON_ARRAY (json, "titles")
            for (enum part_kind kind = 0; kind < PART_KIND_COUNT; kind++)
                json_string(json, NULL, PART_TITLES[kind]);
    }
}

static void write_data(struct writer *out, const void *result) {
    const struct triage_page *page = result;
    const struct triage *triage = page->triage;
    JSON_RECORD (json, out) {
        json_string(json, "preface", page->preface);
        json_string(json, "history", page->history);
        json_string(json, "target", triage->target);
        if (triage->dump && triage->dump->time.tv_sec)
            JSON_WRITTEN(json, "time", write_dump_time, triage->dump);
        JSON_OBJECT (json, "report")
            json_triage(json, triage);
        JSON_WRITTEN(json, "summary", write_triage_summary, triage);
        put_readings(json, triage->health);
        if (triage->dump)
            JSON_OBJECT (json, "dump")
                out->out_of_memory |= !json_thread_views(json, triage->dump);
        if (triage->profile)
            JSON_OBJECT (json, "profile")
                json_flame_graph(json, triage->profile, false);
        if (triage->memory)
            put_memory(json, triage->memory);
        if (triage->heap)
            JSON_OBJECT (json, "heap") {
                json_heap_totals(json, triage->heap);
                json_dominators(json, triage->heap);
            }
    }
}

void write_triage_page(struct writer *out, const struct triage_page *content) {
    struct page page = {TRIAGE_PAGE,
                        {&THREAD_VIEWS, &FLAME_GRAPH, &CHARTS, &DOMINATOR_VIEWS},
                        TRIAGE_SCRIPT,
                        write_data};
    write_page(out, &page, content);
}

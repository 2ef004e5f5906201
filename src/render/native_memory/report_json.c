#include "analysis/native_memory/memory_report.h"
#include "render/json/findings_json.h"
#include "render/native_memory/memory_output.h"
#include "render/native_memory/parts_output.h"

static void json_holders(yajl_gen json, const struct memory_report *report) {
    JSON_ARRAY (json, "holders")
        for (size_t i = 0; i < report->holders.count; i++)
            JSON_OBJECT (json, NULL) {
                const struct memory_holder *holder = &report->holders.items[i];
                json_string(json, "kind", holder->kind);
                json_string(json, "name", holder->name);
                json_unsigned(json, "bytes", holder->bytes);
                json_unsigned(json, "count", holder->count);
            }
}

void render_memory_report_json(struct writer *out, const void *result) {
    const struct memory_report *report = result;
    JSON_RECORD (json, out) {
        json_memory_totals(json, report);
        json_findings(json, &report->findings);
        json_memory_parts(json, report);
        json_memory_growth(json, report);
        json_holders(json, report);
    }
}

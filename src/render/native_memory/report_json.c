#include "analysis/native_memory/memory_report.h"
#include "render/json/findings_json.h"
#include "render/native_memory/holders_output.h"
#include "render/native_memory/malloc_output.h"
#include "render/native_memory/memory_output.h"
#include "render/native_memory/parts_output.h"
#include "render/native_memory/tracked_output.h"

void render_memory_report_json(struct writer *out, const void *result) {
    const struct memory_report *report = result;
    JSON_RECORD (json, out) {
        json_memory_totals(json, report);
        json_findings(json, &report->findings);
        json_memory_parts(json, report);
        json_malloc(json, &report->malloc);
        json_tracked_malloc(json, &report->tracked);
        json_memory_growth(json, report);
        json_holders(json, &report->holders);
    }
}

#include "analysis/native_memory/memory_report.h"
#include "render/native_memory/holders_output.h"
#include "render/native_memory/malloc_output.h"
#include "render/native_memory/memory_output.h"
#include "render/native_memory/parts_output.h"
#include "render/native_memory/tracked_output.h"
#include "render/text/findings_text.h"

/* Each section after the parts begins with an empty line. */
void render_memory_report_text(struct writer *out, const void *result) {
    const struct memory_report *report = result;
    write_findings(out, &report->findings, false);
    write_memory_parts(out, report);
    write_malloc(out, &report->malloc);
    write_tracked_malloc(out, &report->tracked);
    write_holders(out, &report->holders);
    write_memory_growth(out, report);
}

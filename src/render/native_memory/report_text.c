#include "analysis/native_memory/memory_report.h"
#include "base/quantity.h"
#include "render/native_memory/memory_output.h"
#include "render/text/findings_text.h"

static void write_parts(struct writer *out, const struct memory_report *report) {
    write_line(out, "Resident: %s", spell_size(report->resident).text);
    for (enum part_kind kind = 0; kind < PART_KIND_COUNT; kind++)
        write_line(out, "%12s  %s", spell_size(report->parts[kind].resident).text,
                   part_kind_name(kind));
}

/* Each section after the parts begins with an empty line. */
void render_memory_report_text(struct writer *out, const void *result) {
    const struct memory_report *report = result;
    write_findings(out, &report->findings, false);
    write_parts(out, report);
}

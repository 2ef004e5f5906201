#include "render/text/findings_text.h"

#define MOST_LISTED 10

void write_finding_summary(struct writer *out, const struct finding *finding) {
    static const char *const LABELS[] = {"PROBLEM", "SUSPECT", "NOTE"};
    write_style(out, finding->severity == SEVERITY_NOTE ? STYLE_HEADING : STYLE_ALERT);
    write_format(out, "%s (%s):", LABELS[finding->severity], finding_kind_name(finding->kind));
    write_style(out, STYLE_PLAIN);
    write_format(out, " %s", finding->summary);
}

/* A note takes one line, so that the first screen is left to what is wrong. */
static void write_finding(struct writer *out, const struct finding *finding, bool verbose) {
    write_finding_summary(out, finding);
    write_literal(out, "\n");
    if (finding->severity == SEVERITY_NOTE && !verbose)
        return;
    for (size_t i = 0; i < finding->evidence.count; i++)
        write_line(out, "  * %s", finding->evidence.items[i]);
    write_line(out, "  Next: %s", finding->next);
}

void write_findings(struct writer *out, const struct findings *findings, bool verbose) {
    size_t count = findings->list.count, listed = verbose ? count : MIN(count, MOST_LISTED);
    for (size_t i = 0; i < listed; i++)
        write_finding(out, findings->list.items[i], verbose);
    if (listed < count)
        write_line(out, "and %zu more %s (--verbose lists all)", count - listed,
                   plural(count - listed, "finding", "findings"));
    if (count)
        write_literal(out, "\n");
}

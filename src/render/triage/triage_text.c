#include "base/quantity.h"
#include "render/health/health_output.h"
#include "render/text/changes_text.h"
#include "render/text/findings_text.h"
#include "render/triage/triage_output.h"

#define MOST_UNMOVED 3
#define MOST_PARTS 4
#define LINE_WIDTH 100

static size_t count_alarms(const struct findings *findings) {
    size_t count = 0;
    while (count < findings->list.count && findings->list.items[count]->severity != SEVERITY_NOTE)
        count++;
    return count;
}

static void write_label(struct writer *out, const char *label) {
    write_format(out, "  %-*s", HEALTH_LABEL_WIDTH, label);
}

static void write_jvm(struct writer *out, const struct triage *triage) {
    write_style(out, STYLE_HEADING);
    write_format(out, "JVM %d (%s, %s)", triage->jvm->pid,
                 triage->jvm->version ?: "unknown version", triage->jvm->arch);
    write_style(out, STYLE_PLAIN);
    if (triage->changes.dumps)
        write_format(out, ", watched for %.1f s and paused for %.1f ms",
                     (double)triage->changes.elapsed_us / 1e6, (double)triage->pause_us / 1e3);
    write_literal(out, "\n");
}

static void write_threads(struct writer *out, const struct triage *triage) {
    const struct thread_counts *counts = &triage->threads;
    write_label(out, "Threads");
    write_format(out, "%s:", spell_count(counts->all).text);
    for (enum java_state state = JAVA_NEW; state <= JAVA_TERMINATED; state++)
        if (counts->by_state[state])
            write_format(out, " %s %s,", spell_count(counts->by_state[state]).text,
                         java_state_name(state));
    if (counts->java)
        write_line(out, " and %s outside Java", spell_count(counts->all - counts->java).text);
    else
        write_line(out, " none can be read as a Java thread");
}

static void write_memory(struct writer *out, const struct memory_report *memory) {
    bool is_shown[PART_KIND_COUNT] = {0};
    write_label(out, "Memory");
    write_format(out, "%s %s", spell_size(memory->resident).text,
                 memory->is_of_file ? "in the file" : "resident");
    for (size_t i = 0; i < MOST_PARTS; i++) {
        enum part_kind largest = PART_KIND_COUNT;
        for (enum part_kind kind = 0; kind < PART_KIND_COUNT; kind++)
            if (!is_shown[kind] && (largest == PART_KIND_COUNT ||
                                    memory->parts[kind].resident > memory->parts[largest].resident))
                largest = kind;
        is_shown[largest] = true;
        write_format(out, "%s %s %s", i ? "," : ", above all", part_kind_name(largest),
                     spell_size(memory->parts[largest].resident).text);
    }
    write_literal(out, "\n");
}

static void write_unmoved(struct writer *out, const struct changes *changes, bool verbose) {
    size_t count = changes->still.count;
    if (count)
        write_line(out, "  Not idle, and never moved:");
    for (size_t i = 0; i < (verbose ? count : MIN(count, MOST_UNMOVED)); i++)
        write_still_threads(out, changes->still.items[i], verbose);
    if (!verbose && count > MOST_UNMOVED)
        write_line(out, "    and others at %zu more %s", count - MOST_UNMOVED,
                   plural(count - MOST_UNMOVED, "place", "places"));
}

static void write_checklist(struct writer *out, const struct checklist *list) {
    write_literal(out, "\nChecked:");
    for (size_t i = 0, column = strlen("Checked:"); i < list->checked.count; i++) {
        size_t length = strlen(list->checked.items[i]) + 2;
        if ((column += length) > LINE_WIDTH) {
            write_literal(out, "\n ");
            column = length + 1;
        }
        write_format(out, " %s%s", list->checked.items[i], i + 1 < list->checked.count ? ";" : ".");
    }
    write_literal(out, list->unchecked.count ? "\nNot checked:\n" : "\n");
    for (size_t i = 0; i < list->unchecked.count; i++)
        write_line(out, "  %s: %s", list->unchecked.items[i].subject,
                   list->unchecked.items[i].reason);
}

void write_triage_summary(struct writer *out, const struct triage *triage) {
    if (triage->threads.all)
        write_threads(out, triage);
    if (triage->health)
        write_health_text(out, triage->health);
    if (triage->memory)
        write_memory(out, triage->memory);
}

static const char *verdict_without_alarms(const struct triage *triage) {
    if (!triage->threads.java)
        return "No problem found, but too little can be read to call this JVM healthy.";
    return triage->changes.dumps ? "No problem found: this JVM looks healthy."
                                 : "No problem found: at this one instant, this JVM looks healthy.";
}

void write_triage_text(struct writer *out, const struct triage *triage, bool verbose) {
    if (!count_alarms(&triage->findings))
        write_line(out, "%s", verdict_without_alarms(triage));
    write_findings(out, &triage->findings, verbose);
    if (!triage->findings.list.count)
        write_literal(out, "\n");
    write_jvm(out, triage);
    write_triage_summary(out, triage);
    write_unmoved(out, &triage->changes, verbose);
    write_checklist(out, &triage->checklist);
}

void write_triage_line(struct writer *out, const struct triage *triage) {
    size_t alarms = count_alarms(&triage->findings);
    if (!alarms) {
        write_line(out, "no problem found%s",
                   triage->threads.java ? "" : ", but too little can be read");
        return;
    }
    write_finding_summary(out, triage->findings.list.items[0]);
    if (alarms > 1)
        write_format(out, " (and %zu more)", alarms - 1);
    write_literal(out, "\n");
}

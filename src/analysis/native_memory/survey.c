#include "analysis/native_memory/survey.h"

void survey_claim(struct survey *survey, struct range range, enum part_kind kind,
                  const char *name) {
    struct claim *claim = ARRAY_PUSH(&survey->claims);
    if (claim)
        *claim = (struct claim){range, kind, name};
    survey->out_of_memory |= !claim;
}

void survey_note_gap(struct survey *survey, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(survey->arena, format, arguments);
    va_end(arguments);
    survey->out_of_memory |= !ARENA_APPEND(survey->arena, &survey->report->gaps, text);
}

void survey_add_up(struct survey *survey) {
    struct memory_report *report = survey->report;
    uint64_t claimed = 0;
    for (size_t i = 0; i < survey->residency.mappings.count; i++)
        report->resident += survey->residency.mappings.items[i].resident;
    for (size_t i = 0; i < survey->claims.count; i++) {
        uint64_t bytes = resident_bytes(&survey->residency, survey->claims.items[i].range);
        report->parts[survey->claims.items[i].kind].resident += bytes;
        claimed += bytes;
    }
    uint64_t kept = MIN(survey->malloc_free, report->parts[PART_MALLOC_USED].resident);
    report->parts[PART_MALLOC_USED].resident -= kept;
    report->parts[PART_MALLOC_FREE].resident += kept;
    report->parts[PART_UNEXPLAINED].resident = report->resident - MIN(claimed, report->resident);
}

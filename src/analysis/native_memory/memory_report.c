#include "analysis/native_memory/survey.h"

const char *part_kind_name(enum part_kind kind) {
    static const char *const NAMES[PART_KIND_COUNT] = {
        "java_heap",   "metaspace",   "code_cache",   "thread_stacks", "gc",
        "malloc_used", "malloc_free", "mapped_files", "other_mmap",    "unexplained"};
    return NAMES[kind];
}

static bool take_survey(struct survey *survey, struct debuggee *debuggee, struct error *error) {
    if (!inspection_begin(&survey->inspection, debuggee, false, error))
        return false;
    survey->target = survey->inspection.view->memory.target;
    if (!residency_read(survey->target, &survey->residency, error))
        return false;
    survey->report->is_of_file = survey->residency.is_of_file;

    /* The steps that claim ranges, the surest first. */

    survey_add_up(survey);

    /* The steps that say whose that memory is. */

    return inspection_goes_on(&survey->inspection, error);
}

bool report_memory(struct debuggee *debuggee, const struct memory_request *request,
                   struct memory_report *report, struct error *error) {
    report->findings.arena = &report->arena;
    struct survey survey = {.request = request, .report = report, .arena = &report->arena};
    bool succeeded = take_survey(&survey, debuggee, error);
    inspection_end(&survey.inspection);
    residency_clear(&survey.residency);
    free(survey.claims.items);
    findings_rank(&report->findings);
    return succeeded &&
           (!(survey.out_of_memory || report->findings.out_of_memory) || error_no_memory(error));
}

void memory_report_clear(struct memory_report *report) {
    arena_clear(&report->arena);
}

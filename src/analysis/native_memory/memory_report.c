#include "analysis/native_memory/survey.h"
#include "target/process/process.h"

const char *part_kind_name(enum part_kind kind) {
    static const char *const NAMES[PART_KIND_COUNT] = {
        "java_heap",   "metaspace",   "code_cache",   "thread_stacks", "gc",
        "malloc_used", "malloc_free", "mapped_files", "other_mmap",    "unexplained"};
    return NAMES[kind];
}

const char *part_kind_phrase(enum part_kind kind) {
    static const char *const PHRASES[PART_KIND_COUNT] = {"the Java heap",
                                                         "metaspace",
                                                         "the code cache",
                                                         "thread stacks",
                                                         "the collector's tables",
                                                         "malloc's memory in use",
                                                         "malloc's free memory",
                                                         "mapped files and shared memory",
                                                         "other anonymous mappings",
                                                         "unexplained memory"};
    return PHRASES[kind];
}

const char *counting_name(enum counting counting) {
    static const char *const NAMES[] = {"resident_pages", "dumped_pages", "nonzero_pages"};
    return NAMES[counting];
}

static void note_totals(struct survey *survey) {
    struct memory_report *report = survey->report;
    const struct residency *residency = &survey->residency;
    report->is_of_file = residency->is_of_file;
    report->counting = !residency->is_of_file   ? COUNTS_RESIDENT
                       : residency->is_by_holes ? COUNTS_DUMPED
                                                : COUNTS_NONZERO;
    if (survey->target->is_truncated)
        survey_note_gap(survey, "the core is truncated, and what it has lost is not counted");
    report->cgroup = cgroup_read(residency->is_of_file ? -1 : process_directory(survey->target));
    for (size_t i = 0; i < residency->mappings.count; i++) {
        report->swapped += residency->mappings.items[i].swapped;
        report->huge += residency->mappings.items[i].huge;
    }
}

static void note_tracking(struct survey *survey) {
    struct memory_report *report = survey->report;
    struct error error;
    if (!tracked_malloc_read(survey->inspection.view, &report->malloc, survey->arena,
                             &report->tracked, &error))
        survey_note_gap(survey, "the VM's share of malloc is not known: %s", error.message);
}

static bool take_survey(struct survey *survey, struct debuggee *debuggee, struct error *error) {
    if (!inspection_begin(&survey->inspection, debuggee, false, error))
        return false;
    survey->target = survey->inspection.view->memory.target;
    if (!residency_read(survey->target, &survey->residency, error) ||
        !note_threads(survey, debuggee, error) ||
        !inspection_begin(&survey->inspection, debuggee, false, error))
        return false;
    note_totals(survey);

    /* The steps that claim ranges, the surest first. */
    claim_vm_memory(survey);
    claim_thread_stacks(survey);
    claim_malloc(survey);
    note_tracking(survey);

    survey_add_up(survey);
    find_memory_limits(survey);

    struct memory_report *report = survey->report;
    struct jvm *jvm = survey->inspection.view->jvm;
    malloc_add_findings(&report->malloc, report->resident, jvm->libjvm, &report->findings);
    holders_read(&report->holders, jvm, &survey->residency);
    judge_memory_owners(report);
    return inspection_goes_on(&survey->inspection, error);
}

bool report_memory(struct debuggee *debuggee, struct memory_report *report, struct error *error) {
    report->findings.arena = report->holders.arena = &report->arena;
    struct survey survey = {.report = report, .arena = &report->arena};
    bool succeeded = take_survey(&survey, debuggee, error);
    inspection_end(&survey.inspection);
    residency_clear(&survey.residency);
    free(survey.claims.items);
    findings_rank(&report->findings);
    return succeeded && (!(survey.out_of_memory || report->holders.out_of_memory ||
                           report->findings.out_of_memory) ||
                         error_no_memory(error));
}

void memory_report_clear(struct memory_report *report) {
    arena_clear(&report->arena);
}

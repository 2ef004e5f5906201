/* Gives malloc's walk what the VM has claimed, and claims what the walk finds. */
#include "analysis/native_memory/survey.h"

/* Returns how many are left once those that overlap are joined. */
static size_t join_ranges(struct range *ranges, size_t count) {
    size_t kept = 0;
    sort_by_address(ranges, count, sizeof *ranges);
    for (size_t i = 0; i < count; i++)
        if (kept && ranges[i].begin <= ranges[kept - 1].end)
            ranges[kept - 1].end = MAX(ranges[kept - 1].end, ranges[i].end);
        else
            ranges[kept++] = ranges[i];
    return kept;
}

void claim_malloc(struct survey *survey) {
    struct malloc_report *report = &survey->report->malloc;
    AUTO_FREE struct range *claimed = calloc(survey->claims.count + 1, sizeof *claimed);
    for (size_t i = 0; claimed && i < survey->claims.count; i++)
        claimed[i] = survey->claims.items[i].range;
    struct malloc_request request = {survey->inspection.modules, &survey->residency, claimed,
                                     claimed ? join_ranges(claimed, survey->claims.count) : 0,
                                     survey->arena};
    struct error error;
    survey->out_of_memory |= !malloc_read(&request, report, &error) || !claimed;
    for (size_t i = 0; i < report->ranges.count; i++) {
        struct range range = report->ranges.items[i];
        survey_claim(survey, range, PART_MALLOC_USED,
                     is_glibc_memory(report, range.begin) ? NULL : report->replacement);
    }
    survey->malloc_free = report->usage.free.resident;
    survey->has_missed_some |= report->has_missed_some;
    for (size_t i = 0; i < report->gaps.count; i++)
        survey_note_gap(survey, "%s", report->gaps.items[i]);
}

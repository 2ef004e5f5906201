#include "analysis/native_memory/survey.h"

void survey_claim(struct survey *survey, struct range range, enum part_kind kind,
                  const char *name) {
    struct claim *claim = ARRAY_PUSH(&survey->claims);
    if (claim)
        *claim = (struct claim){range, kind, .name = name};
    survey->out_of_memory |= !claim;
}

void survey_note_gap(struct survey *survey, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(survey->arena, format, arguments);
    va_end(arguments);
    survey->out_of_memory |= !ARENA_APPEND(survey->arena, &survey->report->gaps, text);
}

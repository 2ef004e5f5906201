#include "analysis/report/checklist.h"

void checklist_tick(struct checklist *list, const char *subject) {
    list->out_of_memory |= !ARENA_APPEND(list->arena, &list->checked, subject);
}

void checklist_skip(struct checklist *list, const char *subject, const char *reason_format, ...) {
    va_list arguments;
    va_start(arguments, reason_format);
    struct unchecked item = {subject, arena_vprintf(list->arena, reason_format, arguments)};
    va_end(arguments);
    list->out_of_memory |= !ARENA_APPEND(list->arena, &list->unchecked, item);
}

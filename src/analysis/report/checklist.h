/* What was looked at and what could not be, so that "nothing found" has a meaning. */
#pragma once

#include "analysis/report/findings.h"

struct unchecked {
    const char *subject;
    const char *reason; /* a clause, with the remedy if there is one */
};

/* A subject is a few words in lower case, such as "descriptors". Set `arena`, and zero the rest. */
struct checklist {
    text_list checked;
    ARENA_LIST(struct unchecked) unchecked;
    struct arena *arena;
    bool out_of_memory;
};

void checklist_tick(struct checklist *list, const char *subject);

void checklist_skip(struct checklist *list, const char *subject, const char *reason_format, ...)
    __attribute__((format(printf, 3, 4)));

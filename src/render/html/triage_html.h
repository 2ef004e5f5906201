#pragma once

#include "base/writer.h"
#include "triage/triage.h"

struct triage_page {
    const struct triage *triage;
    const char *preface; /* lines for below the heading, or NULL */
    const char *history; /* a table in text of the minute before, or NULL */
};

void write_triage_page(struct writer *out, const struct triage_page *content);

#pragma once

#include "base/writer.h"
#include "triage/triage.h"

/* `preface` may be NULL. Its lines go below the heading. */
void write_triage_page(struct writer *out, const struct triage *triage, const char *preface);

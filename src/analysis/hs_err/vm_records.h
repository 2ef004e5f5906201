/* The VM's own records in a report, in the forms that they have when they are read from a JVM. */
#pragma once

#include "analysis/crash/vm_facts.h"
#include "formats/hs_err/hs_err.h"
#include "hotspot/flags.h"

struct vm_facts reported_vm_facts(const struct hs_err *report, struct arena *arena);

/* The `most` latest of each log. */
bool reported_events(const struct hs_err *report, size_t most, struct arena *arena,
                     event_logs *logs, struct error *error);

/* Only those that are not defaults. */
bool reported_flags(const struct hs_err *report, struct arena *arena, struct flag_values *flags,
                    struct error *error);

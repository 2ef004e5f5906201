/* Flags, properties and performance counters, as jhsdb prints them. */
#pragma once

#include "analysis/values/properties.h"
#include "base/writer.h"
#include "hotspot/flags.h"
#include "hotspot/perf_counters.h"

/* A line each. */
void write_flag(struct writer *out, const struct flag_value *flag);
void write_flags_as_options(struct writer *out, const struct flag_values *flags);
void write_vm_arguments(struct writer *out, const struct vm_arguments *arguments);
void write_property(struct writer *out, const struct property *property);
void write_counter(struct writer *out, const struct perf_counter *counter);

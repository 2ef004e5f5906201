/* Where the VM keeps its flags, arguments, properties and performance counters. */
#pragma once

#include "hotspot/layout/layout_part.h"

// clang-format off
#define FLAG_FIELDS(X) \
    X(type, REQUIRED, "JVMFlag::_type", "Flag::_type") \
    X(bits, REQUIRED, "JVMFlag::_flags", "Flag::_flags")

#define ARGUMENT_FIELDS(X) \
    X(from_file, REQUIRED, "Arguments::_jvm_flags_array") \
    X(from_file_count, REQUIRED, "Arguments::_num_jvm_flags") \
    X(given, REQUIRED, "Arguments::_jvm_args_array") \
    X(given_count, REQUIRED, "Arguments::_num_jvm_args")

#define PROPERTY_FIELDS(X) \
    X(system_class, REQUIRED, WELL_KNOWN_CLASS("System"))

#define COUNTER_FIELDS(X) \
    X(prologue, REQUIRED, "PerfMemory::_prologue") \
    X(is_initialized, REQUIRED, "PerfMemory::_initialized") \
    X(capacity, REQUIRED, "PerfMemory::_capacity") \
    X(is_accessible, REQUIRED, "PerfDataPrologue::accessible") \
    X(overflow, REQUIRED, "PerfDataPrologue::overflow") \
    X(first_offset, REQUIRED, "PerfDataPrologue::entry_offset") \
    X(count, REQUIRED, "PerfDataPrologue::num_entries") \
    X(size, REQUIRED, "PerfDataEntry::entry_length") \
    X(name_offset, REQUIRED, "PerfDataEntry::name_offset") \
    X(length, REQUIRED, "PerfDataEntry::vector_length") \
    X(type, REQUIRED, "PerfDataEntry::data_type") \
    X(flags, REQUIRED, "PerfDataEntry::flags") \
    X(units, REQUIRED, "PerfDataEntry::data_units") \
    X(data_offset, REQUIRED, "PerfDataEntry::data_offset")
// clang-format on

LAYOUT_PART(flag_layout, FLAG_FIELDS)
LAYOUT_PART(argument_layout, ARGUMENT_FIELDS)
LAYOUT_PART(property_layout, PROPERTY_FIELDS)
LAYOUT_PART(counter_layout, COUNTER_FIELDS)

/* Every release numbers these three alike (JVMFlagOrigin in jvmFlag.hpp, and perfData.hpp). */
enum flag_origin {
    ORIGIN_DEFAULT,
    ORIGIN_COMMAND_LINE,
    ORIGIN_ENVIRONMENT,
    ORIGIN_FILE,
    ORIGIN_MANAGEMENT,
    ORIGIN_ERGONOMIC,
    ORIGIN_ATTACH,
    ORIGIN_INTERNAL,
    ORIGIN_JIMAGE,
    ORIGIN_MASK = 0xf,
};

enum counter_units {
    UNITS_NONE = 1,
    UNITS_BYTES,
    UNITS_TICKS,
    UNITS_EVENTS,
    UNITS_STRING,
    UNITS_HERTZ
};

enum { COUNTER_IS_SUPPORTED = 1 };

struct flag_type {
    const char *name;
    enum { FLAG_UNKNOWN, FLAG_BOOLEAN, FLAG_SIGNED, FLAG_UNSIGNED, FLAG_REAL, FLAG_TEXT } kind;
    uint8_t size;
};

struct flag_type flag_type_of(const struct layout *layout, struct memory *memory,
                              const struct vm_flag *flag);

/* The bit that marks a flag as given on the command line, even if changed since. 0 if unknown. */
uint64_t flag_command_line_bit(const struct layout *layout, struct memory *memory);

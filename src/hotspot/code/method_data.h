/* A MethodData: what the interpreter and C1 have counted in a method, for the next compilation. */
#pragma once

#include "hotspot/view.h"

/* In the order of DataLayout's tags. */
enum profile_kind {
    PROFILE_NOTHING,
    PROFILE_BIT,
    PROFILE_COUNTER,
    PROFILE_JUMP,
    PROFILE_RECEIVER_TYPE,
    PROFILE_VIRTUAL_CALL,
    PROFILE_RET,
    PROFILE_BRANCH,
    PROFILE_MULTI_BRANCH,
    PROFILE_ARG_INFO,
    PROFILE_CALL_TYPE,
    PROFILE_VIRTUAL_CALL_TYPE,
    PROFILE_PARAMETERS_TYPE,
    PROFILE_SPECULATIVE_TRAP,
    PROFILE_KINDS
};

/* "virtual_call" */
const char *profile_entry_name(enum profile_kind kind);

/* A receiver, a case of a switch, a target of a ret, or an argument. Each has only some of these.
 */
struct profile_row {
    const char *class_name; /* "java/lang/String" */
    int64_t count;          /* of an argument, the bits that say which of its parts are modified */
    int32_t displacement, bci;
};

/* The type that an argument or a result has had. */
struct seen_type {
    unsigned slot;
    const char *class_name; /* NULL unless there was exactly one */
    bool is_unknown;        /* there were several */
    bool was_null;
};

struct profile_entry {
    enum profile_kind kind;
    uint32_t offset; /* from the first entry, as displacements count */
    uint16_t bci;
    uint8_t flags;
    const char *trap; /* why compiled code was deoptimised here, or NULL */
    bool was_recompiled;
    int64_t count; /* of a jump or a branch, as taken; of a switch, for its default */
    uint32_t not_taken;
    int32_t displacement;
    struct profile_row *rows;
    struct seen_type *arguments, *result; /* `result` may be NULL */
    size_t row_count, argument_count;
    const struct java_method *speculator; /* whose compilation has speculated; may be NULL */
};

/* What it points to is in the view's arena. */
struct method_data {
    uint64_t address;
    const struct java_method *method;
    struct profile_entry *entries; /* those of bytecodes, and then the extra ones */
    size_t count, bytecode_count;
    struct profile_entry parameters; /* PROFILE_NOTHING if they are not profiled */
};

/* How many rows an entry has, which flags decide. */
struct profile_widths {
    uint64_t types, targets, methods;
};

bool profile_widths_read(struct view *view, struct profile_widths *widths, struct error *error);

/* 0 unless that is a Method that has one. */
uint64_t method_data_of(struct view *view, uint64_t method);

/* NULL unless that is a MethodData. */
const struct java_method *profiled_method(struct view *view, uint64_t address);

/* Any address may be tried. */
bool method_data_read(struct view *view, uint64_t address, struct profile_widths widths,
                      struct method_data *data, struct error *error);

/* The locks that compiled code holds at a pc, according to its records. */
#pragma once

#include "hotspot/nmethods.h"

enum value_place {
    VALUE_UNKNOWN,
    VALUE_IN_FRAME,   /* `at` is its offset from sp */
    VALUE_IN_FP,      /* the one register that survives a call */
    VALUE_IN_CODE,    /* `at` is the address of a word of the nmethod */
    VALUE_NEVER_MADE, /* the same, for the mirror of its class; or 0 */
};

struct scope_monitor {
    enum value_place place;
    uint64_t at;
    bool is_narrow, is_eliminated;
};

#define MAX_SCOPE_MONITORS 256

/* Those of a scope at `pc`, oldest first. Returns how many, or SIZE_MAX if they cannot be read. */
size_t scope_monitors_read(struct jvm *jvm, const struct blob *blob, uint64_t pc,
                           const struct scope *scope,
                           struct scope_monitor monitors[MAX_SCOPE_MONITORS]);

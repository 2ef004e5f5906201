/* Names places in code. Each distinct place is decoded once, for the walker and the classifier. */
#pragma once

#include "hotspot/classes/variables.h"
#include "hotspot/code/code_cache.h"
#include "unwind/dump.h"

struct place {
    const struct site *sites; /* the inline chain, innermost first */
    size_t count;
    struct blob *blob;          /* in generated code */
    const struct scope *scopes; /* one for each site, if any holds a lock; else NULL */
    bool lost_scopes;           /* in an nmethod: its record of this pc cannot be decoded */
    bool on_record;             /* in an nmethod: the compiler described exactly this pc */
};

/*
 * A return address stands for the call before it. These return NULL without memory, and the first
 * also if `pc` is in no blob.
 */
const struct place *sites_generated(struct view *view, uint64_t pc, bool at_return_address);
const struct place *sites_native(struct view *view, uint64_t pc, bool at_return_address);
const struct place *sites_interpreted(struct view *view, const struct java_method *method, int bci);
const struct place *sites_unknown(struct view *view, const char *note);

/* The variables that a Java site has, without their values. NULL without memory. */
const struct declared_variables *sites_variables(struct view *view, const struct site *site);

/* For a pc that is not expected again. They are not cached. */
const struct place *sites_compiled_once(struct view *view, struct blob *nmethod, uint64_t pc);
const struct place *sites_native_once(struct view *view, uint64_t pc);
struct place *sites_in_module(struct module *module, struct arena *arena, uint64_t pc,
                              bool at_return_address);

/* With lines and inlined functions whatever they cost, so not during a stop. */
struct place *sites_with_all_lines(struct module *module, struct arena *arena, uint64_t pc,
                                   bool at_return_address);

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

struct sites {
    struct view *view;
    struct modules *modules;
    bool all_native_lines;
    struct address_map generated, interpreted, variables; /* forgotten with the JVM's state */
    struct address_map native;
    struct arena native_arena;
};

/* jvm_refresh and its variant, with the sites that would be left pointing to the old state. */
void sites_refresh(struct sites *sites);
void sites_refresh_keeping_results(struct sites *sites);

void sites_forget_java(struct sites *sites);
void sites_forget_methods(struct sites *sites); /* but for those in nmethods */
void sites_forget_native(struct sites *sites);

/*
 * A return address stands for the call before it. These return NULL without memory, and the first
 * also if `pc` is in no blob.
 */
const struct place *sites_generated(struct sites *sites, uint64_t pc, bool at_return_address);
const struct place *sites_native(struct sites *sites, uint64_t pc, bool at_return_address);
const struct place *sites_interpreted(struct sites *sites, const struct java_method *method,
                                      int bci);
const struct place *sites_unknown(struct sites *sites, const char *note);

/* The variables that a Java site has, without their values. NULL without memory. */
const struct declared_variables *sites_variables(struct sites *sites, const struct site *site);

/* For a pc that is not expected again. These last only as long as the JVM's state. */
const struct place *sites_compiled_once(struct sites *sites, struct blob *nmethod, uint64_t pc);
const struct place *sites_native_once(struct sites *sites, uint64_t pc);

/* Compiled methods, and their records of which Java code each pc stands for. */
#pragma once

#include "hotspot/code/code_cache.h"

#define MAX_INLINING 256

/* Fills the nmethod's part of a blob whose common part has been read. */
bool nmethod_read(struct view *view, struct blob *blob);

/* NULL if it cannot be read. It is read late so that finding a blob stays cheap. */
const struct java_method *nmethod_method(struct view *view, struct blob *blob);

bool nmethod_can_run(const struct nmethod_info *nmethod);
bool nmethod_is_deopt_handler(const struct blob *blob, uint64_t pc);

/* The scope recorded at exactly `pc`, as at a call's return address, or 0. */
uint32_t nmethod_scope_at(struct view *view, const struct blob *blob, uint64_t pc);

/* Where that same record lists the objects that the code never made, or 0. */
uint32_t nmethod_objects_at(struct view *view, const struct blob *blob, uint64_t pc);

/* The scope that best describes the instruction at `pc`, or 0. */
uint32_t nmethod_scope_near(struct view *view, const struct blob *blob, uint64_t pc);

/* The first pc at or after `pc` that has a record with a scope, or 0. */
uint64_t nmethod_next_record(struct view *view, const struct blob *blob, uint64_t pc);

struct scope {
    const struct java_method *method;
    int bci;
    uint32_t locals, operands, monitors; /* where each list is among the scopes, or 0 */
};

/* Decodes an inline chain, innermost first. Returns its length, or 0 if it is damaged. */
size_t nmethod_decode_scopes(struct view *view, const struct blob *blob, uint32_t innermost,
                             struct scope scopes[MAX_INLINING]);

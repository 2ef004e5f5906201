/* Follows an expression through a JVM that stands still. No code runs in it. */
#pragma once

#include "analysis/values/class_choice.h"
#include "graph/jvm/jvm_graph.h"
#include "hotspot/values/value_tree.h"

/* Where an expression may begin, beside a class and an address. */
struct evaluation_scope {
    struct inspection *inspection;
    struct jvm_graph *graph;           /* for instances(); may be NULL */
    const struct frame_locals *locals; /* of the current frame; may be NULL */
    struct arena *arena;               /* for the result */
};

/* What a path has led to. */
struct reached {
    struct java_value value;                 /* only its type and bits */
    uint64_t statics;                        /* instead, a class by itself */
    const struct variable_value *eliminated; /* instead, an object that was never allocated */
    const uint64_t *instances;               /* instead, these, if it is not NULL */
    size_t instance_count;
    const char *doubt; /* may be NULL */
};

/* The local, or the field of `this`, with which it begins; for the second, it gives `this`. */
const struct variable_value *starting_local(const struct evaluation_scope *scope,
                                            const struct expression *expression);

/* Unless it begins with a local, choose_class must have passed. */
bool evaluate(const struct evaluation_scope *scope, const struct expression *expression,
              struct reached *reached, struct error *error);

/*
 * For a command whose operand names one object: parses `text`, finds its class and evaluates it,
 * all within the scope's instant. A class by itself gives its mirror. 0, with an error, for a null
 * or anything else that is no object.
 */
uint64_t evaluate_to_object(const struct evaluation_scope *scope, const char *text,
                            struct error *error);

struct value_tree read_reached(const struct evaluation_scope *scope, const struct reached *reached,
                               struct value_limits limits);

/* The fields that can follow it. */
bool visit_reached_fields(struct view *view, const struct reached *reached, field_visitor *visit,
                          void *context);

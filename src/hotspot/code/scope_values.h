/* Where compiled code keeps Java values at a safepoint, according to its records. */
#pragma once

#include "hotspot/code/nmethods.h"
#include "hotspot/stream.h"

#define STACK_SLOT_BYTES 4

enum value_place {
    VALUE_UNKNOWN,
    VALUE_DEAD,        /* the code has no further use for it */
    VALUE_IN_FRAME,    /* `at` is its offset from sp */
    VALUE_IN_REGISTER, /* `at` is the VM's name for that */
    VALUE_CONSTANT,    /* `at` is its bits */
    VALUE_IN_CODE,     /* `at` is the address of a word of the nmethod */
    VALUE_NEVER_MADE,  /* `at` is the id of a scope_object */
};

enum value_form { FORM_32_BITS, FORM_64_BITS, FORM_REFERENCE, FORM_NARROW_REFERENCE };

/* A long or a double takes two in a row, of which the first is a filler. */
struct scope_value {
    enum value_place place;
    enum value_form form;
    uint64_t at;
};

struct scope_values {
    struct view *view;
    const struct blob *blob;
    struct stream stream; /* `stream.failed` tells of damage */
    uint32_t count;
    /* Of the last value, even if it is of a type that no Java variable has. */
    const char *type_name;     /* "oop", "normal", "long", ... */
    enum value_place location; /* VALUE_UNKNOWN unless it was in the frame or in a register */
};

/* The list at that offset among the scopes. It is empty for the offset 0. */
struct scope_values scope_values_open(struct view *view, const struct blob *blob, uint32_t offset);
struct scope_value scope_values_next(struct scope_values *values);

/* One that has no tag, as the place of a lock. */
struct scope_value scope_values_next_location(struct scope_values *values);

struct scope_object {
    struct scope_value mirror;   /* of its class */
    struct scope_values members; /* its fields or elements */

    /* A merge is one of its members, as the selector says, or at -1 a real object. */
    bool is_merge;
    struct scope_value selector, real_object;
};

/* One of the objects that the code never made, according to its record of `pc`. */
bool scope_object_find(struct view *view, const struct blob *blob, uint64_t pc, uint64_t id,
                       struct scope_object *object);

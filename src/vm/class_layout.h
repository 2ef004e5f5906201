/* Where the VM keeps what it has read from class files. */
#pragma once

#include "vm/layout_part.h"

/* A ConstMethod's flags, which are the same in every release. */
enum {
    HAS_CHECKED_EXCEPTIONS = 0x2,
    HAS_LOCAL_VARIABLES = 0x4,
    HAS_HANDLERS = 0x8,
    HAS_GENERIC_SIGNATURE = 0x10,
    HAS_PARAMETERS = 0x20,
    HAS_FIRST_ANNOTATIONS = 0x80, /* the other three kinds follow */
};

// clang-format off
#define METHOD_FIELDS(X) \
    X(stack_map, REQUIRED, "ConstMethod::_stackmap_data") \
    X(max_stack, REQUIRED, "ConstMethod::_max_stack") \
    X(max_locals, REQUIRED, "ConstMethod::_max_locals") \
    X(argument_slots, REQUIRED, "ConstMethod::_size_of_parameters")

#define LOADER_FIELDS(X) \
    X(first, REQUIRED, "ClassLoaderDataGraph::_head") \
    X(next, REQUIRED, "ClassLoaderData::_next")
// clang-format on

LAYOUT_PART(method_layout, METHOD_FIELDS)
LAYOUT_PART(loader_layout, LOADER_FIELDS)

/* The list of a loader's classes. */
struct class_links {
    struct vm_field first, next;
};

struct class_links class_links_of(struct layout *layout);

/* The parts of a compiled method, and the ways into it. */
#pragma once

#include "hotspot/layout/layout_part.h"

/* An entry is an address until JDK 22, and then an offset into the code (nmethod.hpp). */
#define ENTRY_FIELDS(X)                                                                            \
    X(entry, OPTIONAL, "nmethod::_entry_offset", "nmethod::_entry_point")                          \
    X(verified_entry, OPTIONAL, "nmethod::_verified_entry_offset",                                 \
      "nmethod::_verified_entry_point")                                                            \
    X(osr_entry, OPTIONAL, "nmethod::_osr_entry_point")                                            \
    X(exception_handler, OPTIONAL, "nmethod::_exception_offset")                                   \
    X(method_code, OPTIONAL, "Method::_code")
LAYOUT_PART(entry_layout, ENTRY_FIELDS)

/* A place in a blob, which some releases store as an address and others as an offset. */
uint64_t blob_place(struct record *blob, struct vm_field field);

struct nmethod_sections {
    struct range pc_records, scopes, metadata, oops;
};

/* `data` is the part of the blob that follows its code. */
struct nmethod_sections nmethod_sections_of(const struct layout *layout, struct record *nmethod,
                                            struct range data);

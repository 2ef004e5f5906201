/* Names of the generated code that is not a compiled method. */
#pragma once

#include "hotspot/code/code_cache.h"

/* NULL outside the interpreter. */
const struct named_code *codelet_at(struct view *view, uint64_t address);

/* A StubCodeDesc, which vmStructs does not describe (stubCodeGenerator.hpp). */
struct stub_record {
    uint64_t next, name;
    struct range code;
};

bool read_stub_record(struct view *view, uint64_t address, struct stub_record *record);

/* Only the head of the whole list leads through the most records to the call stub. 0 if none do. */
size_t distance_to_call_stub(struct view *view, uint64_t head);

/* Fills view->decoded->stubs, in order, unless that has been done. */
void list_stub_routines(struct view *view);

/* Such a blob has vtable and itable stubs, each under a header. */
static inline bool holds_dispatch_stubs(const struct blob *blob) {
    return strcmp(blob->info.name, "vtable chunks") == 0;
}

#define DISPATCH_STUB_HEADER (2 * WORD)

/* The routine at `address` in a blob, or the blob as a whole if none is known. */
struct named_code stub_at(struct view *view, const struct blob *blob, uint64_t address);

/* The steps of list_code. Those that add return false without memory. */
#pragma once

#include "analysis/code/listing.h"

/* Adds the blob's marks, records and oop maps, as far as they concern the listing's range. */
bool listing_add_marks(struct listing *listing, struct view *view, struct blob *blob);

/* Reads the range, and divides it into lines. It begins in `blob`, unless that is NULL. */
bool listing_add_lines(struct listing *listing, const struct classifier *classifier,
                       struct disassembler *disassembler, const struct blob *blob);

/* What the instruction or word at `pc` means by `address`. */
struct code_target describe_target(const struct listing *listing,
                                   const struct classifier *classifier, uint64_t pc,
                                   uint64_t address);

/* Whether callers enter it there. */
bool is_nmethod_entry(struct view *view, const struct blob *blob, uint64_t address);

/* Where the instructions begin: after its header, and the zeros that align them. */
uint64_t codelet_code(struct view *view, const struct named_code *codelet);

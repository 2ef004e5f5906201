/* Finding and checking the caller of a frame that no record describes. */
#pragma once

#include "arch/lookahead.h"
#include "unwind/walk.h"

/* The method and saved bci of the interpreted frame at `fp`. NULL if there is none. */
const struct java_method *interpreted_frame_method(struct walk *walk, uint64_t fp, int *bci);

/* Whether `caller` is a frame that has called a Java method; `callee` is that method, if known. */
bool calls_java(struct walk *walk, const struct registers *caller,
                const struct java_method *callee);

/* The same for a frame that an exception or a poll may have left, so not only at a call. */
bool is_java_frame(struct walk *walk, const struct registers *frame);

/* Whether generated code can go on with these registers, in a frame that is already built. */
bool can_resume(struct walk *walk, const struct registers *frame);

/* Whether `pc` is in code, just after a call. */
bool is_return_address(struct walk *walk, uint64_t pc);

/* A search through `code` that starts at the current frame. The caller adds `accept`. */
struct lookahead lookahead_in(struct walk *walk, struct range code, void *context);

/* The frame above one of a fixed size. Its pc is 0 if the stack cannot be read. */
struct registers caller_above(const struct walk *walk, uint64_t frame_bytes);

/* The saved fp and the return address are at `record`. */
struct registers caller_from_record(const struct walk *walk, uint64_t record, uint64_t sp);

/* For a current frame that has done nothing yet. */
bool caller_at_entry(const struct walk *walk, struct registers *caller);

/* Looks ahead from the current frame. */
bool find_caller(struct walk *walk, struct lookahead query, unsigned exits,
                 struct registers *caller);

/* The state of one walk, shared by the frame loop and its steps. */
#pragma once

#include "hotspot/layout/known_names.h"
#include "hotspot/threads/stack_chunks.h"
#include "unwind/walker.h"

/* What the current frame called, which decides how far its pc and sp can be trusted. */
enum callee {
    CALLEE_NONE, /* it was interrupted: its pc is exact, and its frame may be half built */
    CALLEE_JAVA,
    CALLEE_FRAMED_STUB, /* a stub of a known size, or anything behind an anchor */
    CALLEE_LEAF,        /* native code or a stub, perhaps called with extra words pushed */
};

/* A stub's frame, which may hold the registers of its caller. */
struct stub_frame {
    const struct blob *blob; /* NULL if there is none */
    uint64_t pc, sp;
};

struct walk {
    struct walker *walker;
    struct view *view;
    const struct arch *arch;
    const struct captured_thread *thread;
    struct span window;
    struct reader stack;

    struct registers registers; /* of the current frame; in Java code, sp is the unextended sp */
    enum callee callee;
    struct stub_frame called_stub;
    bool guessed;
    struct anchor anchor; /* of the nearest Java frame further up, if known */

    bool has_narrow_oops; /* in a stack chunk */
    bool has_frozen_top;  /* the innermost Java frame comes from one */
    bool lacks_frozen_frames;
    bool moves_frames; /* it was caught moving them to or from the heap */

    enum stop_reason stop_reason;
    const char *stop_detail;
    const char *gap_detail; /* of the first gap */
    bool worth_retrying;
};

static inline uint64_t walk_sp(const struct walk *walk) {
    return register_get(&walk->registers, walk->arch->sp);
}

static inline uint64_t walk_fp(const struct walk *walk) {
    return register_get(&walk->registers, walk->arch->fp);
}

static inline uint64_t walk_sender_sp(const struct walk *walk, const struct registers *registers) {
    return register_get(registers, walk->view->layout->quirks.sender_sp_register);
}

/* Whether the frame may stand anywhere in its code, and not only at a call on record. */
static inline bool is_running(const struct walk *walk) {
    return walk->callee == CALLEE_NONE || walk->callee == CALLEE_LEAF;
}

static inline const struct frame *walk_last_frame(const struct walk *walk) {
    return &walk->walker->frames.items[walk->walker->frames.count - 1];
}

/* The address of `exception_pc` in the thread's record, or 0. */
static inline uint64_t walk_exception_pc_slot(const struct walk *walk) {
    const struct java_thread *java = walk->thread->java;
    struct vm_field field = walk->view->layout->field.thread_exception_pc;
    return java && field.size ? java->address + field.place : 0;
}

/* 0 if it cannot be read. */
uint64_t walk_slot(const struct walk *walk, uint64_t base, int index);

/* The same for a slot that holds a return address, which may be signed. */
uint64_t walk_return_slot(const struct walk *walk, uint64_t base, int index);

/* The index of the innermost Java frame so far, or the count of frames if there is none. */
size_t walk_first_java(const struct walk *walk);

/* Registers of which only these three are known. */
struct registers frame_registers(const struct arch *arch, uint64_t pc, uint64_t sp, uint64_t fp);

/* Adds a frame for each site of `place`, with the pc and flags of `like`. */
bool walk_add(struct walk *walk, const struct place *place, struct frame like);

/* The same for a Java frame that cannot be named, which leaves the stack incomplete. */
bool walk_add_unnamed(struct walk *walk, const struct place *place, struct frame like);

/* Notes where the frame just added keeps its return address. Always true. */
bool walk_note_return_slot(struct walk *walk, uint64_t address);

/* Marks that frames are missing here. */
bool walk_add_gap(struct walk *walk, const char *why);

/* Makes `caller` the current frame. */
bool walk_move(struct walk *walk, const struct registers *caller, enum callee callee, bool guessed);

/* Returns false, which is how a step says that it found no caller. */
bool walk_stop(struct walk *walk, enum stop_reason reason, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

bool walk_no_memory(struct walk *walk);
bool stop_in_blob(struct walk *walk, const struct blob *blob);

/* Each adds the current frame and moves to its caller. */
bool step_native(struct walk *walk);
bool step_generated(struct walk *walk);
bool step_interpreted(struct walk *walk);
bool step_compiled(struct walk *walk, const struct place *place);
bool step_deoptimized(struct walk *walk, const struct deoptimization *notes);

/* Adds the locks, variables and references that are wanted of the interpreted frame just added. */
bool add_interpreted_contents(struct walk *walk);

/* Adds the frames of compiled code at the current pc, with their locks and variables. */
bool add_compiled_frames(struct walk *walk, const struct place *place);

/* Adds all the frames of a virtual thread that are in the heap, or a gap. */
bool add_frozen_frames(struct walk *walk, const struct frozen_stack *frozen);

/* Moves to the caller of a stub, whose frame has been added. */
bool leave_stub(struct walk *walk, const struct place *place);

/* Which of a mounted thread's frames its chunks hold. */
enum frozen_share { FROZEN_CALLERS, FROZEN_ALL, FROZEN_UNSURE };
enum frozen_share frozen_share(struct walk *walk, const struct frozen_stack *frozen);

/*
 * The tail as it was when a thaw reserved `room` bytes of the stack for it. The frames that have
 * been taken from it since are still there, below its sp. False if no place fits.
 */
bool find_tail_before_thaw(struct walk *walk, const struct frozen_stack *frozen, uint64_t room,
                           struct frozen_chunk *tail);

/* These add what a virtual thread has in the heap, or a gap, and go on at its carrier. */
bool cross_return_barrier(struct walk *walk);
bool leave_continuation_stub(struct walk *walk, const struct place *place);

/* Whether the walk has come to an entry from a frame that is not the continuation's first. */
bool skips_return_barrier(struct walk *walk);

/* Moves on from doYield, whose frame has been added. */
bool leave_yield(struct walk *walk, const struct blob *blob);

/* Whether the VM has moved the anchor from the frames here to their entry, to freeze them. */
bool is_freezing(struct walk *walk);

/* Whether it has finished, so that the stack holds only stale copies from here to the entry. */
bool has_frozen_away(struct walk *walk);
bool step_frozen_away(struct walk *walk);

static inline bool is_yielding(const struct java_method *method) {
    return method && strcmp(method->name, NAME_CONTINUATION_YIELD) == 0;
}

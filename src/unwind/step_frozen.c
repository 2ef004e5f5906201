/*
 * The frames of a virtual thread that lie in the heap (stackChunkFrameStream.inline.hpp). Their
 * links are in words from fp (continuationFreezeThaw_x86.inline.hpp).
 */
#include <inttypes.h>

#include "hotspot/threads/virtual_threads.h"
#include "unwind/callers.h"

/* `sp` lies just above a frame's pc, while `own_sp` is where its frame began before any call. */
struct position {
    uint64_t sp, own_sp;
};

static uint64_t linked(const struct walk *walk, uint64_t base, int index) {
    return base + walk_slot(walk, base, index) * WORD;
}

static bool pass_interpreted(struct walk *walk, struct position *at, uint64_t end) {
    const struct interpreter_slots *slots = &walk->view->layout->quirks.slots;
    uint64_t fp = linked(walk, at->sp - 2 * WORD, 0);
    int bci;
    const struct java_method *method = interpreted_frame_method(walk, fp, &bci);
    if (!method || fp < at->sp)
        return walk_stop(walk, STOP_BAD_FRAME, "there is no interpreted frame at 0x%" PRIx64, fp);
    register_set(&walk->registers, walk->arch->fp, fp);
    walk->called_stub.blob = NULL;
    bool is_oldest = linked(walk, fp, slots->locals) + WORD >= end;
    *at = (struct position){is_oldest ? end : fp + 2 * WORD, linked(walk, fp, slots->sender_sp)};
    return walk_add(walk, sites_interpreted(walk->view, method, bci),
                    (struct frame){.pc = walk->registers.pc}) &&
           add_interpreted_contents(walk);
}

/* The newest may be the stub through which the thread tried to take a lock. */
static bool pass_generated(struct walk *walk, struct position *at, uint64_t end) {
    uint64_t pc = walk->registers.pc;
    const struct place *place = sites_generated(walk->view, pc, true);
    if (!place || !place->blob->info.frame_bytes)
        return walk_stop(walk, STOP_BAD_FRAME, "the return address 0x%" PRIx64 " is in no method",
                         pc);
    uint64_t caller_sp = at->own_sp + place->blob->info.frame_bytes;
    *at = (struct position){caller_sp + 2 * WORD >= end ? end : caller_sp, caller_sp};
    bool is_stub = place->blob->kind != BLOB_NMETHOD;
    bool is_added = is_stub ? walk_add(walk, place, (struct frame){.pc = pc})
                            : add_compiled_frames(walk, place);
    walk->called_stub = (struct stub_frame){is_stub ? place->blob : NULL, pc, walk_sp(walk)};
    return is_added;
}

static bool add_chunk(struct walk *walk, const struct frozen_chunk *chunk) {
    struct span bytes = chunk->bytes;
    walk->stack = span_reader(&bytes);
    walk->has_narrow_oops = chunk->has_narrow_oops;
    for (struct position at = {bytes.address + 2 * WORD, bytes.address + 2 * WORD};
         at.sp < chunk->end;) {
        uint64_t sp = at.sp;
        walk->registers = frame_registers(walk->arch, walk_return_slot(walk, sp, -1), at.own_sp,
                                          walk_slot(walk, sp, -2));
        bool is_interpreted = range_contains(walk->view->jvm->interpreter, walk->registers.pc);
        if (!(is_interpreted ? pass_interpreted : pass_generated)(walk, &at, chunk->end))
            return false;
        if (at.sp <= sp)
            return walk_stop(walk, STOP_BAD_FRAME, "the frames form a loop");
    }
    return true;
}

bool add_frozen_frames(struct walk *walk, const struct frozen_stack *frozen) {
    struct walk outer = *walk;
    bool is_whole = true;
    walk->callee = CALLEE_JAVA;
    walk->called_stub.blob = NULL;
    walk->guessed = false;
    for (const struct frozen_chunk *chunk = frozen->newest; chunk && is_whole; chunk = chunk->older)
        is_whole = add_chunk(walk, chunk);
    walk->stack = outer.stack;
    walk->registers = outer.registers;
    walk->callee = outer.callee;
    walk->has_narrow_oops = false;
    if (is_whole && !frozen->is_damaged)
        return true;
    walk->worth_retrying = true;
    return walk->stop_reason != STOP_LIMIT &&
           walk_add_gap(
               walk, arena_printf(walk->view->arena, "frames are missing here: in the heap, %s",
                                  is_whole ? "a stack chunk cannot be read" : walk->stop_detail));
}

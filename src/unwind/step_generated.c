/* Frames in the code cache: picks the step, and crosses the borders of Java code. */
#include <inttypes.h>

#include "unwind/callers.h"
#include "unwind/values/frame_references.h"

/* Native code called Java here, and saved the outer anchor (frame::sender_for_entry_frame). */
static bool leave_entry_frame(struct walk *walk) {
    uint64_t fp = walk_fp(walk);
    uint64_t wrapper = walk_slot(walk, fp, walk->view->layout->quirks.call_wrapper_slot);
    if (wrapper <= fp || !anchor_read(walk->view, walk->stack,
                                      wrapper + walk->view->layout->field.call_wrapper_anchor.place,
                                      &walk->anchor)) {
        walk->anchor = (struct anchor){0};
        return walk_stop(walk, STOP_BAD_FRAME, "the entry frame at 0x%" PRIx64 " cannot be read",
                         fp);
    }
    if (walk->walker->reads_references && !add_outer_handles(walk, wrapper))
        return false;
    if (walk->anchor.sp <= fp)
        walk->anchor = (struct anchor){0};
    struct registers caller = caller_from_record(walk, fp, fp + 2 * WORD);
    return walk_move(walk, &caller, CALLEE_LEAF, false);
}

/* A crash can leave the pc in free space or in a blob's data, just after a call to there. */
static bool step_outside_code(struct walk *walk, const struct blob *blob) {
    uint64_t pc = walk->registers.pc;
    if (walk->callee != CALLEE_NONE)
        return walk_stop(
            walk, STOP_BAD_FRAME,
            "the return address 0x%" PRIx64 " is in no readable code of the code cache", pc);
    const char *note = blob ? "in the code cache, but in a header or data and not in code"
                            : "in the code cache, but in no readable blob";
    struct registers caller;
    if (!walk_add(walk, sites_unknown(walk->view, note), (struct frame){.pc = pc}))
        return false;
    if (caller_at_entry(walk, &caller) &&
        (calls_java(walk, &caller, NULL) || is_return_address(walk, caller.pc)))
        return walk_move(walk, &caller, CALLEE_LEAF, true);
    return walk_stop(walk, STOP_BAD_FRAME, "the pc 0x%" PRIx64 " is not in code", pc);
}

bool step_generated(struct walk *walk) {
    uint64_t pc = walk->registers.pc;
    const struct place *place = sites_generated(walk->view, pc, walk->callee != CALLEE_NONE);
    struct blob *blob = place ? place->blob : NULL;
    if (!blob || !range_contains(blob->info.code, pc))
        return step_outside_code(walk, blob);
    if (blob->kind == BLOB_NMETHOD)
        return step_compiled(walk, place);
    bool is_entry = pc == walk->view->jvm->call_stub_return;
    if (!is_entry && !is_running(walk) && blob->kind == BLOB_CONTINUATION)
        return cross_return_barrier(walk);
    if (walk->callee == CALLEE_JAVA && !is_entry && blob->kind != BLOB_UPCALL)
        return walk_stop(walk, STOP_BAD_FRAME, "a Java frame returns into %s", blob->info.name);
    if (!walk_add(walk, place, (struct frame){.pc = pc}))
        return false;
    if (is_entry)
        return leave_entry_frame(walk);
    return (blob->kind == BLOB_CONTINUATION ? leave_continuation_stub : leave_stub)(walk, place);
}

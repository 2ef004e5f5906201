#include "unwind/callers.h"

#include "hotspot/classes/methods.h"
#include "hotspot/code/nmethods.h"
#include "hotspot/code/stubs.h"
#include "hotspot/layout/known_names.h"

#define MAX_LOOKAHEAD_STEPS 4000

const struct java_method *interpreted_frame_method(struct walk *walk, uint64_t fp, int *bci) {
    const struct interpreter_slots *slots = &walk->view->layout->quirks.slots;
    const struct java_method *method = method_at(walk->view, walk_slot(walk, fp, slots->method));
    uint64_t bcp = walk_slot(walk, fp, slots->bcp);
    *bci = 0;
    if (!method || method->is_native)
        return method;
    /* During on-stack replacement, JDK 8 keeps the new nmethod there (TemplateTable::branch). */
    if (code_cache_contains(walk->view, bcp)) {
        *bci = -1;
        return method;
    }
    /* During a collection, JDK 8 keeps the index instead of the address (frame::gc_prologue). */
    uint64_t index = range_contains(method->bytecodes, bcp) ? bcp - method->bytecodes.begin : bcp;
    *bci = (int)index;
    return index < range_size(method->bytecodes) ? method : NULL;
}

/* A stale return address often passes every other test, but its call led to another method. */
static bool call_may_reach(struct walk *walk, uint64_t pc, const struct java_method *callee) {
    uint64_t target = 0;
    if (!walk->arch->follows_call(memory_reader(&walk->view->memory), pc, &target))
        return false;
    struct blob *blob = callee ? blob_at(walk->view, target) : NULL;
    return !blob || !blob->info.nmethod || blob->nmethod.is_native_wrapper ||
           same_method(nmethod_method(walk->view, blob), callee);
}

bool calls_java(struct walk *walk, const struct registers *caller,
                const struct java_method *callee) {
    struct view *view = walk->view;
    uint64_t pc = caller->pc, fp = register_get(caller, walk->arch->fp);
    bool fp_is_above = fp > register_get(caller, walk->arch->sp);
    if (pc == view->jvm->call_stub_return)
        return fp_is_above && walk_slot(walk, fp, view->layout->quirks.call_wrapper_slot) > fp;
    const struct named_code *codelet = codelet_at(view, pc);
    int bci;
    if (codelet)
        return fp_is_above && strstr(codelet->name, PART_RETURN_ENTRIES) &&
               interpreted_frame_method(walk, fp, &bci);
    const struct place *place = sites_generated(walk->view, pc, true);
    if (!place)
        return false;
    if (place->blob->kind == BLOB_NMETHOD)
        return nmethod_is_deopt_handler(place->blob, pc) ||
               (place->on_record && call_may_reach(walk, pc, callee));
    return place->blob->kind == BLOB_UPCALL || place->blob->kind == BLOB_CONTINUATION;
}

bool is_java_frame(struct walk *walk, const struct registers *frame) {
    uint64_t fp = register_get(frame, walk->arch->fp);
    int bci;
    if (range_contains(walk->view->jvm->interpreter, frame->pc))
        return fp > register_get(frame, walk->arch->sp) && interpreted_frame_method(walk, fp, &bci);
    const struct place *place = sites_generated(walk->view, frame->pc, true);
    return (place && place->on_record) || calls_java(walk, frame, NULL);
}

bool can_resume(struct walk *walk, const struct registers *frame) {
    const struct blob *blob = blob_at(walk->view, frame->pc);
    return blob && range_contains(blob->info.code, frame->pc) &&
           register_get(frame, walk->arch->sp) >= walk_sp(walk) &&
           (blob->kind != BLOB_NMETHOD || frame->pc >= blob->frame_complete);
}

bool is_return_address(struct walk *walk, uint64_t pc) {
    uint64_t target;
    return target_has_code_at(walk->view->memory.target, pc) &&
           walk->arch->follows_call(memory_reader(&walk->view->memory), pc, &target);
}

struct lookahead lookahead_in(struct walk *walk, struct range code, void *context) {
    return (struct lookahead){.arch = walk->arch,
                              .code = memory_reader(&walk->view->memory),
                              .stack = walk->stack,
                              .bounds = code,
                              .signature_mask = walk->view->memory.target->signature_mask,
                              .max_steps = MAX_LOOKAHEAD_STEPS,
                              .context = context};
}

bool find_caller(struct walk *walk, struct lookahead query, unsigned exits,
                 struct registers *caller) {
    query.exits = exits;
    return lookahead_find_caller(&query, &walk->registers, caller);
}

bool caller_at_entry(const struct walk *walk, struct registers *caller) {
    *caller = walk->registers;
    bool found = walk->arch->leave_at_entry(walk->stack, caller);
    caller->pc = without_signature(walk->view->memory.target, caller->pc);
    return found;
}

struct registers caller_from_record(const struct walk *walk, uint64_t record, uint64_t sp) {
    return frame_registers(walk->arch, walk_return_slot(walk, record, 1), sp,
                           walk_slot(walk, record, 0));
}

struct registers caller_above(const struct walk *walk, uint64_t frame_bytes) {
    uint64_t sp = walk_sp(walk) + frame_bytes;
    return caller_from_record(walk, sp - 2 * WORD, sp);
}

#include "unwind/walk.h"

#include "base/log.h"

#include <inttypes.h>
#include <stdarg.h>

uint64_t walk_slot(const struct walk *walk, uint64_t base, int index) {
    uint64_t value;
    return reader_word(walk->stack, base + (uint64_t)index * WORD, &value) ? value : 0;
}

uint64_t walk_return_slot(const struct walk *walk, uint64_t base, int index) {
    return without_signature(walk->view->memory.target, walk_slot(walk, base, index));
}

size_t walk_first_java(const struct walk *walk) {
    size_t index = 0;
    while (index < walk->walker->frames.count && !walk->walker->frames.items[index].site->method)
        index++;
    return index;
}

struct registers frame_registers(const struct arch *arch, uint64_t pc, uint64_t sp, uint64_t fp) {
    struct registers registers;
    registers.pc = pc;
    registers.known = 0;
    register_set(&registers, arch->sp, sp);
    register_set(&registers, arch->fp, fp);
    return registers;
}

bool walk_stop(struct walk *walk, enum stop_reason reason, const char *format, ...) {
    char detail[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    walk->stop_reason = reason;
    if (reason != STOP_ROOT)
        log_debug("walk: thread %d is lost after %zu frames, at pc 0x%" PRIx64 " and sp 0x%" PRIx64
                  ": %s",
                  walk->thread->os.id, walk->walker->frames.count, walk->registers.pc,
                  walk_sp(walk), detail);
    walk->stop_detail = arena_string(walk->view->arena, detail);
    return false;
}

bool walk_no_memory(struct walk *walk) {
    return walk_stop(walk, STOP_LIMIT, "out of memory");
}

bool stop_in_blob(struct walk *walk, const struct blob *blob) {
    return walk_stop(walk, STOP_IN_TRANSITION, "the caller of 0x%" PRIx64 " in %s cannot be found",
                     walk->registers.pc, blob->info.name);
}

bool walk_add(struct walk *walk, const struct place *place, struct frame like) {
    struct walker *walker = walk->walker;
    if (!place)
        return walk_no_memory(walk);
    like.sp = walk_sp(walk);
    like.guessed = walk->guessed;
    for (size_t i = 0; i < place->count; i++) {
        if (walker->frames.count >=
            MIN(MAX_FRAMES_IN_STACK, MAX_FRAMES_IN_DUMP - walker->frames_walked))
            return walk_stop(walk, STOP_LIMIT, "the limit is %d frames in a stack and %d in a dump",
                             MAX_FRAMES_IN_STACK, MAX_FRAMES_IN_DUMP);
        struct frame *frame = ARRAY_PUSH(&walker->frames);
        if (!frame)
            return walk_no_memory(walk);
        *frame = like;
        frame->site = &place->sites[i];
    }
    return true;
}

bool walk_add_unnamed(struct walk *walk, const struct place *place, struct frame like) {
    if (place && !walk->gap_detail)
        walk->gap_detail = place->sites->note;
    walk->worth_retrying = true; /* it may have been freed since the stop */
    return walk_add(walk, place, like);
}

bool walk_note_return_slot(struct walk *walk, uint64_t address) {
    struct frame *frame = &walk->walker->frames.items[walk->walker->frames.count - 1];
    frame->return_offset = address - frame->sp <= UINT32_MAX ? (uint32_t)(address - frame->sp) : 0;
    return true;
}

bool walk_add_gap(struct walk *walk, const char *why) {
    walk->gap_detail = walk->gap_detail ?: why;
    walk->guessed = false;
    return walk_add(walk, sites_unknown(walk->view, why), (struct frame){0});
}

bool walk_move(struct walk *walk, const struct registers *caller, enum callee callee,
               bool guessed) {
    uint64_t sp = register_get(caller, walk->arch->sp);
    /* An interrupted function may have no frame at all yet, and its handler may be anywhere. */
    if (callee != CALLEE_NONE && sp < walk_sp(walk) + (walk->callee != CALLEE_NONE))
        return walk_stop(walk, STOP_BAD_FRAME,
                         "the caller of the frame at sp 0x%" PRIx64 " does not lie above it",
                         walk_sp(walk));
    if (callee == CALLEE_JAVA && !code_cache_contains(walk->view, caller->pc))
        return walk_stop(walk, caller->pc ? STOP_BAD_FRAME : STOP_UNREADABLE,
                         "the return address of the Java frame at sp 0x%" PRIx64 " %s",
                         walk_sp(walk), caller->pc ? "is not in Java code" : "cannot be read");
    walk->registers = *caller;
    walk->callee = callee;
    walk->called_stub.blob = NULL;
    walk->guessed = guessed;
    return true;
}

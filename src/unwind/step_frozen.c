/*
 * The frames of a virtual thread that lie in the heap (stackChunkFrameStream.inline.hpp). Their
 * links are in words from fp (continuationFreezeThaw_x86.inline.hpp).
 */
#include <inttypes.h>

#include "hotspot/code/stubs.h"
#include "hotspot/threads/virtual_threads.h"
#include "unwind/callers.h"

/* The most words to search of a frame, or of the VM's frames that thaw. */
#define MAX_FRAME_WORDS 1024
/* What a thaw reserves beyond the frames (thaw_size in continuationFreezeThaw.cpp). */
#define THAW_SPARE_WORDS 4

/* `sp` lies just above a frame's pc, while `own_sp` is where its frame began before any call. */
struct position {
    uint64_t sp, own_sp;
};

struct frozen_frame {
    uint64_t pc, fp;
    const struct java_method *interpreted; /* else it has a `place` */
    int bci;
    const struct place *place;
    struct position caller; /* its sp is the chunk's end if it has none there */
};

static uint64_t linked(const struct walk *walk, uint64_t base, int index) {
    return base + walk_slot(walk, base, index) * WORD;
}

static uint64_t chunk_limit(const struct frozen_chunk *chunk) {
    return chunk->bytes.address + chunk->bytes.size;
}

static bool read_interpreted(struct walk *walk, const struct frozen_chunk *chunk, uint64_t sp,
                             struct frozen_frame *frame) {
    const struct interpreter_slots *slots = &walk->view->layout->quirks.slots;
    uint64_t fp = frame->fp;
    frame->interpreted = fp >= sp ? interpreted_frame_method(walk, fp, &frame->bci) : NULL;
    bool is_oldest = linked(walk, fp, slots->locals) + WORD >= chunk->end;
    frame->caller = (struct position){is_oldest ? chunk->end : fp + 2 * WORD,
                                      linked(walk, fp, slots->sender_sp)};
    return frame->interpreted;
}

/* The newest may be the stub through which the thread tried to take a lock. */
static bool read_generated(struct walk *walk, const struct frozen_chunk *chunk, struct position at,
                           struct frozen_frame *frame) {
    frame->place = sites_generated(walk->view, frame->pc, true);
    if (!frame->place || !frame->place->blob->info.frame_bytes)
        return false;
    uint64_t caller_sp = at.own_sp + frame->place->blob->info.frame_bytes;
    /* Early updates of JDK 21 forget the oldest frame's arguments as they empty a chunk. */
    bool is_oldest =
        caller_sp + 2 * WORD >= chunk->end || (chunk->is_empty && !walk_slot(walk, caller_sp, -1));
    frame->caller = (struct position){is_oldest ? chunk->end : caller_sp, caller_sp};
    return caller_sp > at.sp && caller_sp <= chunk_limit(chunk);
}

static bool is_interpreted(const struct walk *walk, uint64_t pc) {
    return range_contains(walk->view->jvm->interpreter, pc);
}

/* The walk must be reading the chunk's bytes. */
static bool read_frame(struct walk *walk, const struct frozen_chunk *chunk, struct position at,
                       struct frozen_frame *frame) {
    *frame = (struct frozen_frame){.pc = walk_return_slot(walk, at.sp, -1),
                                   .fp = walk_slot(walk, at.sp, -2)};
    if (!is_interpreted(walk, frame->pc))
        return code_cache_contains(walk->view, frame->pc) && read_generated(walk, chunk, at, frame);
    frame->fp = linked(walk, at.sp - 2 * WORD, 0);
    return read_interpreted(walk, chunk, at.sp, frame);
}

/* A freeze copies the callee over the two words below the chunk's sp, and mends them later. */
static bool read_overwritten_frame(struct walk *walk, const struct frozen_chunk *chunk,
                                   struct frozen_frame *frame) {
    *frame = (struct frozen_frame){.pc = without_signature(walk->view->memory.target, chunk->pc),
                                   .fp = walk_slot(walk, chunk->sp, -2)};
    if (!is_interpreted(walk, frame->pc))
        return read_generated(walk, chunk, (struct position){chunk->sp, chunk->sp}, frame);
    /* Such a callee is smaller than the frame that it replaced, so its own callees may be met. */
    const struct nmethod_info *callee = walk_last_frame(walk)->site->nmethod;
    if (callee && callee->is_osr)
        return false;
    uint64_t end = MIN(chunk->end, chunk->sp + MAX_FRAME_WORDS * WORD);
    for (frame->fp = chunk->sp; frame->fp < end; frame->fp += WORD) {
        uint64_t own_sp = linked(walk, frame->fp, walk->view->layout->quirks.slots.last_sp);
        if (own_sp >= chunk->sp && own_sp < frame->fp &&
            read_interpreted(walk, chunk, chunk->sp, frame))
            return true;
    }
    return false;
}

static bool add_frame(struct walk *walk, const struct frozen_frame *frame, uint64_t own_sp) {
    struct frame like = {.pc = frame->pc};
    walk->registers = frame_registers(walk->arch, frame->pc, own_sp, frame->fp);
    if (frame->interpreted) {
        walk->called_stub.blob = NULL;
        return walk_add(walk, sites_interpreted(walk->view, frame->interpreted, frame->bci),
                        like) &&
               add_interpreted_contents(walk);
    }
    const struct blob *blob = frame->place->blob;
    bool is_stub = blob->kind != BLOB_NMETHOD;
    bool is_added =
        is_stub ? walk_add(walk, frame->place, like) : add_compiled_frames(walk, frame->place);
    walk->called_stub = (struct stub_frame){is_stub ? blob : NULL, frame->pc, own_sp};
    return is_added;
}

static bool add_chunk(struct walk *walk, const struct frozen_chunk *chunk, bool is_growing) {
    struct span bytes = chunk->bytes;
    struct frozen_frame frame;
    walk->stack = span_reader(&bytes);
    walk->has_narrow_oops = chunk->has_narrow_oops;
    for (struct position at = {chunk->sp, chunk->sp}; at.sp < chunk->end; at = frame.caller) {
        if (!(is_growing && at.sp == chunk->sp ? read_overwritten_frame(walk, chunk, &frame)
                                               : read_frame(walk, chunk, at, &frame)))
            return walk_stop(walk, STOP_BAD_FRAME,
                             "the return address 0x%" PRIx64 " belongs to no frame", frame.pc);
        if (!add_frame(walk, &frame, at.own_sp))
            return false;
    }
    return true;
}

/* Any other frame is in a call of a Java method, which a thaw has taken from above it. */
static bool is_top_of_thread(struct walk *walk, const struct frozen_frame *frame) {
    const struct java_method *method = frame->interpreted ?: frame->place->sites->method;
    if (method && (method->is_native || strcmp(method->name, NAME_CONTINUATION_YIELD_CALLER) == 0))
        return true;
    if (!frame->interpreted)
        return frame->place->blob->kind != BLOB_NMETHOD;
    const struct named_code *codelet = codelet_at(walk->view, frame->pc);
    return codelet && !strstr(codelet->name, PART_RETURN_ENTRIES);
}

enum frozen_share frozen_share(struct walk *walk, const struct frozen_stack *frozen) {
    const struct frozen_chunk *chunk = frozen->newest;
    if (!chunk)
        return FROZEN_CALLERS;
    struct reader stack = walk->stack;
    struct span bytes = chunk->bytes;
    struct frozen_frame top;
    walk->stack = span_reader(&bytes);
    bool has_top = read_frame(walk, chunk, (struct position){chunk->sp, chunk->sp}, &top) &&
                   is_top_of_thread(walk, &top);
    walk->stack = stack;
    /* A freeze sets the chunk's pc last. */
    bool is_noted = top.pc == without_signature(walk->view->memory.target, chunk->pc);
    return !has_top ? FROZEN_CALLERS : is_noted ? FROZEN_ALL : FROZEN_UNSURE;
}

/* Without the locals that an interpreted frame's callee has added. */
static uint64_t unextended_sp(const struct walk *walk, const struct frozen_frame *frame,
                              uint64_t sp) {
    return frame->interpreted ? linked(walk, frame->fp, walk->view->layout->quirks.slots.last_sp)
                              : sp;
}

/*
 * The chunk's maxThawingSize when its newest frame was at `sp`: the frames, and a word for each
 * that may need aligning. 0 unless frames lead from there through the present sp. `top` is
 * where that frame began.
 */
static uint64_t thawing_words(struct walk *walk, const struct frozen_chunk *chunk, uint64_t sp,
                              uint64_t *top) {
    uint64_t words = 0;
    bool is_callee_compiled = false;
    struct frozen_frame frame;
    for (struct position at = {sp, sp}; at.sp < chunk->end; at = frame.caller) {
        if (!read_frame(walk, chunk, at, &frame) ||
            (at.sp < chunk->sp && frame.caller.sp > chunk->sp))
            return 0;
        if (at.sp == sp) {
            *top = unextended_sp(walk, &frame, sp);
            words = (chunk_limit(chunk) - *top) / WORD;
        }
        words += frame.interpreted ? 1U + is_callee_compiled : 0;
        is_callee_compiled = !frame.interpreted;
    }
    return words;
}

/*
 * A thaw that empties a chunk which the collector has seen ends by making its parent the tail, and
 * the parent may need the same room. So look for ThawBase::_top_unextended_sp_before_thaw in the
 * VM's frames, unless they have yet to set it. ZGC may have coloured its high bits.
 */
static bool is_thawing_from(const struct walk *walk, uint64_t top) {
    for (size_t i = 0; i < walk->walker->frames.count; i++)
        if (is_early_in_thaw(walk->walker->frames.items[i].site->name ?: ""))
            return true;
    for (int i = 1;
         i <= MAX_FRAME_WORDS && walk_sp(walk) - (uint64_t)i * WORD >=
                                     register_get(&walk->thread->os.registers, walk->arch->sp);
         i++)
        if ((uint32_t)walk_slot(walk, walk_sp(walk), -i) == (uint32_t)top)
            return true;
    return false;
}

bool find_tail_before_thaw(struct walk *walk, const struct frozen_stack *frozen, uint64_t room,
                           struct frozen_chunk *tail) {
    if (!frozen->tail)
        return false;
    struct reader stack = walk->stack;
    struct span bytes = frozen->tail->bytes;
    uint64_t needed = 0, top = 0, sp = frozen->tail->sp + WORD;
    walk->stack = span_reader(&bytes);
    while (needed < room && (sp -= WORD) >= bytes.address + 2 * WORD) {
        uint64_t words = thawing_words(walk, frozen->tail, sp, &top);
        needed = words ? align_up((words + THAW_SPARE_WORDS) * WORD, 2 * WORD) : 0;
    }
    walk->stack = stack;
    *tail = *frozen->tail;
    tail->sp = sp;
    tail->older = frozen->newest == frozen->tail ? frozen->tail->older : frozen->newest;
    return needed == room && (!tail->is_seen_by_gc || is_thawing_from(walk, top));
}

bool add_frozen_frames(struct walk *walk, const struct frozen_stack *frozen) {
    struct walk outer = *walk;
    bool is_whole = true;
    walk->callee = CALLEE_JAVA;
    walk->called_stub.blob = NULL;
    walk->guessed = false;
    bool is_growing = is_freezing(walk) && !walk->has_frozen_top;
    for (const struct frozen_chunk *chunk = frozen->newest; chunk && is_whole; chunk = chunk->older)
        is_whole = add_chunk(walk, chunk, is_growing && chunk == frozen->tail);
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

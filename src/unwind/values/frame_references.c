#include "unwind/values/frame_references.h"

#include "hotspot/code/oop_maps.h"
#include "hotspot/layout/root_layout.h"
#include "unwind/values/frame_values.h"

#define MOST_GUESSED_BYTES (16 * MIB)

static bool add(struct walk *walk, struct frame_word word, enum reference_kind kind) {
    word.bits = word.is_narrow ? (uint32_t)word.bits : word.bits;
    if (!word.bits)
        return true;
    struct frame_reference *added = ARRAY_PUSH(&walk->walker->references);
    if (added)
        *added = (struct frame_reference){word.bits, (uint32_t)walk->walker->frames.count - 1, kind,
                                          word.is_narrow, is_current_address(walk, word)};
    return added || walk_no_memory(walk);
}

static bool add_slot(struct walk *walk, uint64_t address, enum reference_kind kind) {
    return add(walk,
               (struct frame_word){walk_slot(walk, address, 0), .is_narrow = walk->has_narrow_oops},
               kind);
}

/* Compiled code may keep a compressed one in either half. */
static bool guess_word(struct walk *walk, uint64_t bits) {
    return add(walk, (struct frame_word){bits, .is_narrow = false}, REFERENCE_GUESSED) &&
           (!walk->view->layout->compressed_oops ||
            (add(walk, (struct frame_word){bits, .is_narrow = true}, REFERENCE_GUESSED) &&
             add(walk, (struct frame_word){bits >> 32, .is_narrow = true}, REFERENCE_GUESSED)));
}

static bool guess_words(struct walk *walk, struct range range) {
    bool has_memory = true;
    for (uint64_t at = align_up(range.begin, WORD);
         has_memory && at < MIN(range.end, range.begin + MOST_GUESSED_BYTES); at += WORD)
        has_memory = guess_word(walk, walk_slot(walk, at, 0));
    return has_memory;
}

/* Arguments are the callee's: a collection leaves the caller's copy stale (frame.cpp). */
static uint64_t lowest_operand(struct walk *walk) {
    const struct walker *walker = walk->walker;
    uint64_t top = interpreted_link(walk, walk->view->layout->quirks.slots.last_sp);
    if (!top || is_running(walk))
        return walk_sp(walk);
    const struct site *callee = walker->frames.count > 1 ? walk_last_frame(walk)[-1].site : NULL;
    const struct declared_variables *variables =
        callee && callee->method ? sites_variables(walk->view, callee) : NULL;
    return top + (variables ? variables->argument_slots * WORD : 0);
}

bool add_interpreted_references(struct walk *walk) {
    struct walker *walker = walk->walker;
    const struct site *site = walk_last_frame(walk)->site;
    const struct declared_variables *variables =
        site->method && !is_running(walk) ? sites_variables(walker->view, site) : NULL;
    const char *types = variables ? variables->slot_types : NULL;
    uint64_t fp = walk_fp(walk), first = first_interpreted_local(walk);
    bool has_memory = true;
    for (uint64_t slot = 0; has_memory && first > fp + (slot + 1) * WORD; slot++)
        if (!types || (slot < variables->slot_count && types[slot] == 'L'))
            has_memory =
                add_slot(walk, first - slot * WORD, types ? REFERENCE_SURE : REFERENCE_GUESSED);
    struct range monitors = interpreted_monitors(walk);
    for (uint64_t at = monitors.begin; has_memory && at < monitors.end; at += MONITOR_BYTES)
        has_memory =
            add_slot(walk, at + WORD, is_running(walk) ? REFERENCE_GUESSED : REFERENCE_SURE);
    if (site->method && site->method->is_native)
        return has_memory;
    for (uint64_t at = lowest_operand(walk);
         has_memory && monitors.begin - at - 1 < MOST_GUESSED_BYTES; at += WORD)
        has_memory = add_slot(walk, at, REFERENCE_GUESSED);
    return has_memory;
}

struct mapping_state {
    struct walk *walk;
    bool has_memory;
};

static void add_mapped(void *context, struct scope_value reference) {
    struct mapping_state *state = context;
    struct frame_word word;
    if (read_scope_value(state->walk, reference, &word))
        state->has_memory &= add(state->walk, word, REFERENCE_SURE);
}

bool add_compiled_references(struct walk *walk, const struct place *place) {
    const struct blob *blob = place->blob;
    struct mapping_state state = {walk, true};
    uint64_t pc = walk_last_frame(walk)->pc;
    if (!is_running(walk) && oop_map_visit(walk->view, blob, pc, add_mapped, &state))
        return state.has_memory;
    return guess_words(walk, (struct range){walk_sp(walk), walk_sp(walk) + blob->info.frame_bytes});
}

bool add_outer_handles(struct walk *walk, uint64_t call_wrapper) {
    return add(walk,
               (struct frame_word){walk_slot(walk, call_wrapper, CALL_WRAPPER_HANDLES),
                                   .is_narrow = false},
               REFERENCE_HANDLES);
}

/* A thread in the VM or in a stub may have the only reference to an object among its own words. */
bool add_loose_references(struct walk *walk) {
    const struct captured_thread *thread = walk->thread;
    const struct java_thread *java = thread->java;
    size_t first_java = walk_first_java(walk), before = walk->walker->references.count;
    if (!java || first_java == walk->walker->frames.count)
        return true;
    bool is_in_java = !java->last_java_sp, has_memory = true;
    struct range range = thread->used_stack;
    if (walk->stop_reason == STOP_ROOT && !walk->gap_detail)
        range.end = is_in_java ? walk->walker->frames.items[first_java].sp : 0;
    walk->callee = is_in_java ? CALLEE_NONE : CALLEE_JAVA;
    for (unsigned i = 0; is_in_java && has_memory && i < MAX_REGISTERS; i++)
        if (register_known(&thread->os.registers, i))
            has_memory = guess_word(walk, register_get(&thread->os.registers, i));
    has_memory = has_memory && guess_words(walk, range);
    for (size_t i = before; i < walk->walker->references.count; i++)
        walk->walker->references.items[i].frame = is_in_java ? (uint32_t)first_java : UINT32_MAX;
    return has_memory;
}

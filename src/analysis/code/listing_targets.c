/* What an instruction calls or refers to. */
#include "analysis/code/listing_parts.h"
#include "hotspot/code/stubs.h"

#define LONGEST_CALL_STUB 8 /* in instructions */

static bool is_in_stubs(const struct blob *blob, uint64_t address) {
    return blob && blob->info.nmethod &&
           range_contains((struct range){blob->stubs_begin, blob->info.code.end}, address);
}

/* The first address that a stub uses. `jumps_there` tells a trampoline from any other stub. */
static uint64_t first_reference(struct view *view, const struct blob *blob, uint64_t pc,
                                bool *jumps_there) {
    struct outline outline = {0};
    for (int i = 0; i < LONGEST_CALL_STUB && !outline.reference && !outline.literal; i++) {
        uint8_t bytes[MAX_INSTRUCTION_BYTES];
        size_t size = MIN(sizeof bytes, blob->info.code.end - pc);
        if (!memory_read(&view->memory, pc, bytes, size))
            return 0;
        view->arch->outline(bytes, size, pc, &outline);
        pc += outline.length;
    }
    *jumps_there = outline.literal != 0;
    return outline.literal ? memory_pointer(&view->memory, outline.literal) : outline.reference;
}

/*
 * An nmethod calls far code through a trampoline of its own, and an interpreted method through a
 * stub that loads the Method*. The first may lead to the second.
 */
static struct location follow_stubs(const struct classifier *classifier, const struct blob *blob,
                                    uint64_t address) {
    struct view *view = classifier->view;
    bool jumps_there = false;
    uint64_t next = first_reference(view, blob, address, &jumps_there);
    if (jumps_there && is_in_stubs(blob, next))
        next = first_reference(view, blob, next, &jumps_there);
    struct location location = classify(classifier, next);
    return jumps_there || location.kind == LOCATION_METHOD ? location : (struct location){0};
}

static uint64_t routine_start(struct view *view, const struct blob *blob, uint64_t address) {
    const struct named_code *codelet = codelet_at(view, address);
    return codelet ? codelet->range.begin : stub_at(view, blob, address).range.begin;
}

/* A jump within a routine needs no name, but a routine's call of itself has one. */
static bool is_local(const struct listing *listing, struct view *view, uint64_t pc,
                     uint64_t address) {
    const struct blob *blob = blob_at(view, address);
    if (!blob)
        return listing->kind == LISTING_NATIVE && range_contains(listing->range, address) &&
               address != listing->range.begin;
    if (!range_contains(blob->info.code, pc) || !range_contains(blob->info.code, address))
        return false;
    return blob->info.nmethod ? !is_nmethod_entry(view, blob, address)
                              : routine_start(view, blob, pc) == routine_start(view, blob, address);
}

struct code_target describe_target(const struct listing *listing,
                                   const struct classifier *classifier, uint64_t pc,
                                   uint64_t address) {
    struct view *view = classifier->view;
    const struct blob *blob = blob_at(view, address);
    bool is_indirect = is_in_stubs(blob, address) && range_contains(blob->info.code, pc);
    if (!address || (!is_indirect && is_local(listing, view, pc, address)))
        return (struct code_target){0};
    struct location location =
        is_indirect ? follow_stubs(classifier, blob, address) : classify(classifier, address);
    if (location.kind == LOCATION_UNKNOWN)
        return (struct code_target){0};
    /* The record nearest to a method's entry may well be of another that was inlined into it. */
    if (location.kind == LOCATION_NMETHOD_CODE) {
        location.site_count = 0;
        location.approximate = false;
    }
    return (struct code_target){arena_copy(view->arena, &location, sizeof location), is_indirect};
}

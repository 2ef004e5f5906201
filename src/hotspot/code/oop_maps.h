/* What a blob's frame holds during a call, according to the maps that the collector uses. */
#pragma once

#include "hotspot/code/scope_values.h"

/* A blob's maps are in the order of their pcs. */
uint64_t oop_map_count(struct view *view, const struct blob *blob);
uint64_t oop_map_pc(struct view *view, const struct blob *blob, uint64_t index);

/* Reads them all, for a target that keeps what is read. */
void oop_maps_prefetch(struct view *view, const struct blob *blob);

struct frame_slot {
    const char *register_name; /* NULL on the stack */
    uint64_t offset;           /* from sp */
};

/* What the VM means by that number. */
struct frame_slot frame_slot_named(struct view *view, uint64_t name);

enum oop_map_kind { MAPS_OOP, MAPS_NARROW_OOP, MAPS_SAVED, MAPS_DERIVED, OOP_MAP_KINDS };

struct oop_map_row {
    enum oop_map_kind kind;
    struct frame_slot slot;
    struct frame_slot content; /* the register that is saved, or the base of a derived pointer */
};

/* They are in the view's arena. NULL if they cannot be read. */
const struct oop_map_row *oop_map_rows(struct view *view, const struct blob *blob, uint64_t index,
                                       size_t *count);

/* Where a stub that has called out at `pc` keeps its caller's register, as an offset from sp. */
bool oop_map_saved_register(struct view *view, const struct blob *blob, uint64_t pc, uint64_t name,
                            uint64_t *offset);

/* Each place that holds a reference. False if there is no map for that pc, or it is damaged. */
bool oop_map_visit(struct view *view, const struct blob *blob, uint64_t pc,
                   void (*visit)(void *context, struct scope_value reference), void *context);

/* The offsets from sp of its references, ascending. Returns how many, or SIZE_MAX if unknown. */
size_t oop_map_references(struct view *view, const struct blob *blob, uint64_t pc,
                          uint64_t *offsets, size_t capacity);

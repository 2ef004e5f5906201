/* Java objects. An object's address is good only until the collector moves it. */
#pragma once

#include "hotspot/classes/fields.h"
#include "hotspot/gc/heap_state.h"
#include "hotspot/objects/frame_objects.h"
#include "hotspot/objects/java_strings.h"

/* The low bits of a mark word (markWord.hpp). */
enum { MARK_UNLOCKED = 1, MARK_INFLATED = 2, MARK_FORWARDED = 3, MARK_STATE_MASK = 3 };

/* Where the collector has copied the object to, or 0. */
static inline uint64_t copy_in_mark(uint64_t mark) {
    return (mark & MARK_STATE_MASK) == MARK_FORWARDED ? mark - MARK_FORWARDED : 0;
}

/* False if it has bits that no mark word has, unless that is forwarded. */
static inline bool has_bits_of_mark(const struct view *view, uint64_t word) {
    const uint64_t never_set_in_compact = 0x780;
    return view->layout->compact_headers ? !(word & never_set_in_compact) : !(word >> 52);
}

/* Where a full-width reference leads, now that the collector may have moved its object. Or 0. */
uint64_t object_now(struct view *view, uint64_t reference);

/* A collection may put the address of an object's copy in place of its class. Then, that copy. */
uint64_t object_with_class(struct view *view, uint64_t object);

/* The same as object_now, for the reference at `handle`. */
uint64_t object_in_handle(struct view *view, uint64_t handle);

uint64_t widen_reference(struct view *view, uint32_t narrow);

/* The object that a field of one of the VM's own structures refers to, or 0. */
uint64_t object_in_root(struct view *view, uint64_t structure, struct vm_field field);

/* The same, for a value that was read from such a field. */
uint64_t object_of_root(struct view *view, uint64_t value, struct vm_field field);

/* Generational ZGC colours even a null, in its low bits (is_null_any in zAddress.inline.hpp). */
static inline unsigned null_colour_bits(const struct view *view) {
    return view->layout->collector == COLLECTOR_GENERATIONAL_Z ? 16 : 0;
}

static inline bool is_null_reference(const struct view *view, uint64_t bits) {
    return !(bits >> null_colour_bits(view));
}

/* The reference in a field or an element, where the collector now has its object. */
struct word reference_read(struct view *view, uint64_t address);

/* A reference, or a primitive's bits. */
struct word object_field(struct view *view, uint64_t object, struct java_field field);

/* As class_field_inherited finds it. Calls can be chained: the first failure is passed on. */
struct word object_get(struct view *view, struct word object, const char *field);

/* These are only for values of which 0 is refused anyway, whatever its cause. */
static inline uint64_t object_in_slot(struct view *view, uint64_t address) {
    return reference_read(view, address).value;
}

static inline uint64_t object_in_field(struct view *view, uint64_t object,
                                       struct java_field field) {
    return object && field.offset ? object_in_slot(view, object + field.offset) : 0;
}

uint64_t object_at(struct view *view, uint64_t object, const char *field);
int64_t number_at(struct view *view, uint64_t object, const char *field);

/* The object that holds a class's static fields, and the way back. */
uint64_t class_mirror(struct view *view, uint64_t klass);
uint64_t class_of_mirror(struct view *view, uint64_t mirror);

/* `klass` is the object's own, perhaps read earlier. Unless it is a class, nothing is known. */
struct java_object describe_object(struct view *view, uint64_t object, uint64_t klass);

/* arrayOopDesc::length_offset_in_bytes in arrayOop.hpp. */
static inline uint8_t array_length_offset(const struct view *view) {
    return view->layout->compact_headers ? 8 : view->layout->compressed_classes ? 12 : 16;
}

uint64_t array_length(struct view *view, uint64_t array);

/* The offset of the first element in an array of that class. */
uint64_t array_header_size(struct view *view, uint64_t klass);

/* Of an array of objects. */
uint64_t array_element(struct view *view, uint64_t array, uint64_t index);

/* 0 if it cannot be read. */
uint64_t object_class(struct view *view, uint64_t object);

/* Its identity hash before JDK 24, or 0 if it has none yet or is locked. */
uint32_t object_hash(struct view *view, uint64_t object);

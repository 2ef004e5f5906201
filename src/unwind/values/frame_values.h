/* Reads the values of the frame that a walk stands at, for its locks and its variables alike. */
#pragma once

#include "hotspot/code/scope_values.h"
#include "unwind/walk.h"

/* Its address, or 0. The others lie below it. */
uint64_t first_interpreted_local(const struct walk *walk);

/* The address below fp that one of its fixed slots points to, or 0. */
uint64_t interpreted_link(const struct walk *walk, int slot);

/* The records of its locks, each of two words, of which the second is the object. */
struct range interpreted_monitors(const struct walk *walk);
#define MONITOR_BYTES (2 * WORD)

struct frame_word {
    uint64_t bits;
    bool is_narrow; /* if it is a reference */
    bool is_in_code;
};

/* False for a value that is nowhere, or cannot be read. */
bool read_scope_value(struct walk *walk, struct scope_value value, struct frame_word *word);

/* Whether it is an object's address as it stands: ZGC brings a frame up to date before it runs. */
bool is_current_address(struct walk *walk, struct frame_word word);

/* Its bits, with the colour that dates them if ZGC has left the whole stack behind. */
uint64_t dated_reference(struct walk *walk, struct frame_word word);

/* The class of an object that the compiler never made, or 0. */
uint64_t class_of_scope_object(struct walk *walk, const struct scope_object *object);

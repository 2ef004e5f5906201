/* The text of String objects. */
#pragma once

#include "hotspot/view.h"

/* NULL unless it is a String. */
const char *string_text(struct view *view, uint64_t string);

/* Whether it is longer than what string_text gives. */
bool string_is_cut(struct view *view, uint64_t string);

/* As string_text, with a limit of the caller's own on the bytes of its array. */
const char *string_text_up_to(struct view *view, uint64_t string, uint64_t limit);
uint64_t string_bytes(struct view *view, uint64_t string);

/* The text in a char[], or a byte[] of Latin-1 or UTF-16, up to a limit. NULL if it is neither. */
const char *array_text(struct view *view, uint64_t array, bool bytes_are_utf16,
                       struct arena *arena);
const char *array_text_up_to(struct view *view, uint64_t array, bool bytes_are_utf16,
                             uint64_t limit, struct arena *arena);

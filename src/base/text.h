/*
 * Target text as valid UTF-8. What has no valid form (stray bytes, lone surrogates, NUL) becomes
 * U+FFFD. Control characters are kept: escaping them is the formatter's job. Never NULL.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"

/* Accepts both UTF-8 and the JVM's modified UTF-8, which encodes each surrogate separately. */
const char *text_from_utf8(struct arena *arena, const void *bytes, size_t size);
const char *text_from_latin1(struct arena *arena, const void *bytes, size_t size);
const char *text_from_utf16(struct arena *arena, const void *bytes, size_t size);

/*
 * Target text as UTF-8. What has no valid form (stray bytes, lone surrogates) becomes U+FFFD.
 * Control characters are kept: escaping them is the writer's job. Never NULL.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"

/* The result is always valid, so a NUL becomes U+FFFD too. */
const char *text_from_utf8(struct arena *arena, const void *bytes, size_t size);

/*
 * Java's text may hold U+0000, which these keep as the two bytes of modified UTF-8, so that the
 * result is still a C string. The writer prints those as an escape.
 */
#define TEXT_NUL "\xc0\x80"
const char *text_from_modified_utf8(struct arena *arena, const void *bytes, size_t size);
const char *text_from_latin1(struct arena *arena, const void *bytes, size_t size);
const char *text_from_utf16(struct arena *arena, const void *bytes, size_t size);

/* The memory of a snapshot that is being made. It knows, to the byte, what has been asked for. */
#pragma once

#include "base/address_map.h"
#include "target/target.h"

enum byte_use {
    BYTE_UNKNOWN,
    BYTE_UNUSED,
    BYTE_READ,   /* and so goes into our note */
    BYTE_LOADED, /* other debuggers need it too, so it goes into a segment */
};

/* Bytes that it has not been given come from `source`, when they are first asked for. */
struct recording *recording_create(struct target *source);
void recording_destroy(struct recording *recording);

/* Bytes as they were at the instant. Of several that are given for an address, the first count. */
void recording_give(struct recording *recording, const struct span *span);

/* Returns how many of the first bytes it has read, up to the end of a page. */
size_t recording_read(struct recording *recording, uint64_t address, void *buffer, size_t size);

/* Marks those words of the range that it has, or with `fetches` that it can get, as loaded. */
void recording_load(struct recording *recording, struct range range, bool fetches);

/* Overwrites with asterisks each word of the range that is a key of `words`. */
void recording_redact(struct recording *recording, struct range range,
                      const struct address_map *words);

typedef ARRAY_OF(struct span) span_list;

/* Appends the bytes of that use in ascending order, by pieces that last as long as it does. */
bool recording_list(struct recording *recording, enum byte_use use, span_list *pieces);

/* Whether it has lost anything for lack of memory. */
bool recording_has_failed(const struct recording *recording);

/* Loads all of each page of which any byte has been asked for. */
void recording_load_whole_pages(struct recording *recording);

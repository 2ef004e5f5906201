/* Finds a key in a map without running any Java code. */
#pragma once

#include "hotspot/values/collections.h"

struct map_key {
    const char *text; /* as it was typed, without quotes and escapes */
    bool is_quoted;
    bool is_number, is_long; /* the second if it ends in L */
    int64_t number;
};

enum lookup {
    LOOKUP_FOUND,
    LOOKUP_ABSENT,
    LOOKUP_ABSENT_BY_KIND, /* as a string, a number or a UUID; other keys were not looked at */
    LOOKUP_CHANGING,       /* not found, but some entries may be out of reach for the moment */
};

/*
 * Strings, whole numbers and UUIDs are found by their hash or their natural order. Any other key is
 * compared by how it prints, one entry after another. Check the reader afterwards.
 */
enum lookup map_lookup(struct heap_reader *reader, const struct collection *map,
                       const struct map_key *key, uint64_t *value);

/* The class of its first key, if no map_key can stand for such a key; else 0. */
uint64_t map_opaque_key_class(struct heap_reader *reader, const struct collection *map);

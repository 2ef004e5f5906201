/* Finds the Java object that contains an address, by walking up from a known object boundary. */
#pragma once

#include "hotspot/view.h"

struct found_object {
    uint64_t address; /* 0 if there is none */
    uint64_t size, klass;
    bool is_guess;      /* it has only a plausible header, which an array's bytes can imitate */
    const char *reason; /* why there is none, such as "free space". A constant */
};

/*
 * One answer for each of the ascending addresses, in `jvm->arena`; NULL without memory. The JVM
 * must stand still. A live one is walked for about 50 ms at most, so pass all addresses at once.
 */
const struct found_object *find_objects(struct view *view, const uint64_t *addresses, size_t count);

/* The same for one address, but in a live JVM it makes no walk, and so only guesses. */
const struct found_object *find_object_quickly(struct view *view, uint64_t address);

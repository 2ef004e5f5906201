/* The values that this JVM gives to its states, flags and tags. */
#pragma once

#include "hotspot/layout/layout.h"

/* Fills `layout->constant`, and refuses what depends on a constant that is missing or unusable. */
void constants_resolve(struct layout *layout, struct warnings *warnings);

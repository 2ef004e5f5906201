/* The words for each kind, which JSON and the library promise to keep. */
#pragma once

#include "locate/location.h"

const char *frame_kind_name(enum frame_kind kind);
const char *location_kind_name(enum location_kind kind);

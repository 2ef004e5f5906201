/* Finds the object whose overwritten header has caused a fault. */
#pragma once

#include "analysis/crash/crash_reader.h"

/* Zeros unless the fault is shown to have come from a header. Its time is bounded. */
struct damaged_object find_damaged_object(struct crash_reader *reader);

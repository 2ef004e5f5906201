#pragma once

#include "hotspot/layout/layout.h"

/* Needs the layout's fields. */
struct vm_quirks quirks_for(const struct layout *layout, const struct arch *arch);

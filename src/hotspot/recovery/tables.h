/* The vmStructs tables, from libjvm's file. */
#pragma once

#include "hotspot/jvm.h"

/* Resolves the layout. What it says of flags is wrong wherever the core has lost them. */
bool resolve_layout_from_file(struct jvm *jvm, struct error *error);

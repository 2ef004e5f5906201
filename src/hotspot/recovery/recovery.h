/*
 * A core that is cut short loses libjvm's variables first, and they lead to everything else. The
 * vmStructs tables are rebuilt from libjvm's file, and the structures that a thread dump needs are
 * found again by their shape. The file's first value of a variable is never taken for its last.
 */
#pragma once

#include "hotspot/jvm.h"

/* In place of layout_resolve, for a truncated core. Warns of what is recovered, and of what is not.
 */
bool recover_layout(struct jvm *jvm, struct error *error);

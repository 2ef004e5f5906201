/* Within one stop, lets a few threads move on from where they hide what a dump needs. */
#pragma once

#include "session/request.h"

/* Call it after a capture without copies. It leaves another, again of one instant. */
bool nudge_threads(struct debuggee *debuggee, bool may_begin_collection, struct error *error);

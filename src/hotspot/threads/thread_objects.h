/* What a thread's java.lang.Thread object says of it. */
#pragma once

#include "hotspot/view.h"

/* Adds the name, id, priority and state, as far as they can be read. */
void thread_object_read(struct view *view, struct java_thread *thread);

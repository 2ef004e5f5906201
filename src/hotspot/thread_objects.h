/* What a thread's java.lang.Thread object says of it. */
#pragma once

#include "hotspot/jvm.h"

/* Adds the name, id, priority and state, as far as they can be read. */
void thread_object_read(struct jvm *jvm, struct java_thread *thread);

/* Locks and their owners, as the text formats spell them. */
#pragma once

#include "analysis/locks/resource.h"
#include "base/writer.h"

/* "waiting to lock". */
const char *lock_phrase(enum lock_state state);

/* The virtual thread that it carries, or else the thread itself, as `"main" #1`. */
void write_thread_reference(struct writer *out, const struct thread_stack *thread);

/* "<0x...>", or `unknown`. */
void write_lock_address(struct writer *out, const struct frame_lock *lock, const char *unknown);

/* "<0x...> (a java.lang.Object)", or as much of it as is known. */
void write_lock_object(struct writer *out, const struct frame_lock *lock);

/* `, held by "main" #1`, or nothing. */
void write_lock_owner(struct writer *out, const struct thread_stack *waiter);

/* `waiting for the write lock of ..., whose read lock is held by "main" #1` */
void write_resource_wait(struct writer *out, const struct resource *resource);

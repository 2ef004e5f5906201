/* Locks and the diagnosis, within the JSON of `stack`. */
#pragma once

#include "analysis/locks/diagnosis.h"
#include "render/json/json.h"

void json_lock_object_members(yajl_gen json, const struct frame_lock *lock);

/* `waiter` gives the owner, and is NULL for a lock that is not waited for. */
void json_lock_members(yajl_gen json, const struct frame_lock *lock,
                       const struct thread_stack *waiter);

void json_diagnosis_members(yajl_gen json, const struct diagnosis *diagnosis);

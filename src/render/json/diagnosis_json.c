#include "render/json/diagnosis_json.h"

#include "render/json/findings_json.h"
#include "render/text/lock_text.h"

static int64_t acting_id(const struct thread_stack *thread) {
    return thread->java ? acting_thread(thread)->java_id : 0;
}

void json_lock_object_members(yajl_gen json, const struct frame_lock *lock) {
    json_pointer(json, "address", lock->object.address);
    json_string(json, "class", lock->object.type);
}

void json_lock_members(yajl_gen json, const struct frame_lock *lock,
                       const struct thread_stack *waiter) {
    static const char *const STATES[] = {
        [LOCK_HELD] = "locked",
        [LOCK_ELIMINATED] = "eliminated",
        [LOCK_ENTERING] = "waiting_to_lock",
        [LOCK_WAITED_ON] = "waiting_on",
        [LOCK_REENTERING] = "waiting_to_relock",
        [LOCK_PARKED_FOR] = "parked_for",
        [LOCK_CLASS_INIT] = "class_initialization",
    };
    json_string(json, "state", STATES[lock->state]);
    json_lock_object_members(json, lock);
    if (waiter && waiter->owner) {
        json_string(json, "owner", acting_name(waiter->owner));
        json_positive(json, "owner_java_id", acting_id(waiter->owner));
    } else if (waiter && waiter->awaited.owner.kind == OWNER_EXITED) {
        json_positive(json, "owner_java_id", (int64_t)waiter->awaited.owner.value);
        json_bool(json, "owner_exited", true);
    }
}

static void put_deadlock(yajl_gen json, const struct deadlock *deadlock) {
    static const char *const KINDS[] = {"cycle", "waits", "pinned_carriers"};
    JSON_OBJECT (json, NULL) {
        JSON_ARRAY (json, "threads")
            for (size_t i = 0; i < deadlock->threads.count; i++)
                json_string(json, NULL, acting_name(deadlock->threads.items[i]));
        JSON_ARRAY (json, "java_ids")
            for (size_t i = 0; i < deadlock->threads.count; i++)
                json_number(json, NULL, acting_id(deadlock->threads.items[i]));
        json_string(json, "kind", KINDS[deadlock->kind]);
    }
}

static void put_threads(yajl_gen json, const char *key, thread_list threads) {
    if (!threads.count)
        return;
    JSON_ARRAY (json, key) {
        for (size_t i = 0; i < threads.count; i++)
            JSON_OBJECT (json, NULL) {
                json_string(json, "name", acting_name(threads.items[i]));
                json_positive(json, "nid", threads.items[i]->nid);
            }
    }
}

static void put_contentions(yajl_gen json, const struct diagnosis *diagnosis) {
    if (!diagnosis->contention_count)
        return;
    JSON_ARRAY (json, "contended_locks") {
        for (size_t i = 0; i < diagnosis->contention_count; i++) {
            const struct contention *contention = &diagnosis->contentions[i];
            JSON_OBJECT (json, NULL) {
                json_lock_members(json, contention->waiter->wait, contention->waiter);
                json_number(json, "waiters", (int64_t)contention->waiter_count);
            }
        }
    }
}

void json_diagnosis_members(yajl_gen json, const struct diagnosis *diagnosis) {
    json_findings(json, &diagnosis->findings);
    /* An empty list says that there is none. */
    if (diagnosis->deadlocks.count || !diagnosis->search_gap)
        JSON_ARRAY (json, "deadlocks")
            for (size_t i = 0; i < diagnosis->deadlocks.count; i++)
                put_deadlock(json, &diagnosis->deadlocks.items[i]);
    json_string(json, "deadlock_search_incomplete", diagnosis->search_gap);
    json_string(json, "virtual_threads_missing", diagnosis->missing_virtual);
    put_contentions(json, diagnosis);
    json_string(json, "vm_operation", diagnosis->vm_operation);
    put_threads(json, diagnosis->is_handshake ? "handshake_held_up_by" : "safepoint_held_up_by",
                diagnosis->overdue);
    put_threads(json, "unstopped_threads", diagnosis->unstopped);
}

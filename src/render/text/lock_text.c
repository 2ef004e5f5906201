#include "render/text/lock_text.h"

const char *lock_phrase(enum lock_state state) {
    static const char *const PHRASES[] = {
        [LOCK_HELD] = "locked",
        [LOCK_ELIMINATED] = "eliminated",
        [LOCK_ENTERING] = "waiting to lock",
        [LOCK_WAITED_ON] = "waiting on",
        [LOCK_REENTERING] = "waiting to re-lock in wait()",
        [LOCK_PARKED_FOR] = "parking to wait for",
        [LOCK_CLASS_INIT] = "waiting for",
    };
    return PHRASES[state];
}

void write_thread_reference(struct writer *out, const struct thread_stack *thread) {
    const struct java_thread *java = acting_thread(thread);
    write_format(out, "\"%s\"", acting_name(thread));
    if (java && java->java_id)
        write_format(out, " #%" PRId64, java->java_id);
    else
        write_format(out, " nid=%d", thread->nid);
    if (java && java->is_virtual)
        write_literal(out, " virtual");
}

void write_lock_address(struct writer *out, const struct frame_lock *lock, const char *unknown) {
    if (lock->object.address) {
        write_literal(out, "<");
        write_address(out, lock->object.address);
        write_literal(out, ">");
    } else {
        write_literal(out, lock->state == LOCK_ELIMINATED && lock->object.type
                               ? "<owner is scalar replaced>"
                               : unknown);
    }
}

void write_lock_object(struct writer *out, const struct frame_lock *lock) {
    if (lock->state == LOCK_CLASS_INIT) {
        write_format(out, "the initialisation of %s", lock->object.type ?: "a class");
        return;
    }
    write_lock_address(out, lock, "<unknown>");
    if (lock->object.type)
        write_format(out, " (a %s)", lock->object.type);
}

void write_lock_owner(struct writer *out, const struct thread_stack *waiter) {
    if (waiter->awaited.owner.kind == OWNER_EXITED)
        write_format(out, ", held by thread #%" PRIu64 ", which has exited",
                     waiter->awaited.owner.value);
    if (!waiter->owner)
        return;
    write_literal(out, waiter->wait->state == LOCK_CLASS_INIT ? ", run by " : ", held by ");
    write_thread_reference(out, waiter->owner);
}

void write_resource_wait(struct writer *out, const struct resource *resource) {
    const size_t most_named = 3;
    write_format(out, "%s%s", resource->doing ? "" : "waiting for ",
                 resource->doing ?: resource->name);
    for (size_t i = 0; i < MIN(resource->holders.count, most_named); i++) {
        write_format(out, ", %s%s", i ? "" : resource->relation ?: "held by", i ? "" : " ");
        write_thread_reference(out, resource->holders.items[i]);
    }
    if (resource->holders.count > most_named)
        write_format(out, " and %zu more", resource->holders.count - most_named);
}

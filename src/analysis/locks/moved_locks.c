#include "analysis/locks/wait_graph.h"

/* ZGC goes on moving objects after the stop, without beginning anything that is counted. */
static bool lock_may_have_moved(struct view *view, const struct thread_stack *thread) {
    for (const struct frame_lock *lock = thread->locks; lock < thread->locks + thread->lock_count;
         lock++)
        if (lock->object.word && locked_object_may_have_moved(view, lock->object))
            return true;
    const struct thread_stack *owner = thread->awaited.monitor ? thread->owner : NULL;
    bool holds_one_alike = false;
    for (size_t i = 0; owner && i < owner->lock_count; i++) {
        const struct java_object *held = &owner->locks[i].object, *wanted = &thread->wait->object;
        if (held->address == wanted->address)
            return false;
        holds_one_alike |= strcmp(held->type ?: "", wanted->type ?: "") == 0;
    }
    return holds_one_alike;
}

bool locks_may_have_moved(const struct wait_graph *graph) {
    struct view *view = graph->view;
    if (!uses_zgc(view) || view->is_still)
        return false;
    AUTO_VIEW struct view now;
    view_open_later(&now, view);
    now.is_collecting = view->is_collecting;
    for (size_t i = 0; i < graph->count; i++)
        if (lock_may_have_moved(&now, &graph->threads[i]))
            return true;
    return false;
}

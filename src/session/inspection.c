#include "session/inspection.h"

#include "session/nudge.h"
#include "session/request.h"
#include "session/thread_list.h"
#include "target/snapshot/snapshot.h"

static bool stand_still(struct inspection *inspection, struct error *error) {
    struct debuggee *debuggee = inspection->debuggee;
    struct capture *capture = &debuggee->capture;
    bool was_running = debuggee_runs(debuggee);
    inspection->began_stop |= was_running;
    capture->reads_waits = true;
    if (!hold_begin(&inspection->hold, &debuggee->stop, error) ||
        !capture_held(debuggee, true, error) ||
        (was_running && !nudge_threads(debuggee, false, error)))
        return false;
    inspection->capture = capture;
    inspection->threads = describe_threads(capture, inspection->view);
    inspection->thread_count = capture->threads.count;
    return (inspection->threads && classifier_init(&inspection->classifier, inspection->view,
                                                   capture, inspection->threads)) ||
           error_no_memory(error);
}

bool inspection_begin(struct inspection *inspection, struct debuggee *debuggee, bool still,
                      struct error *error) {
    *inspection = (struct inspection){debuggee, &debuggee->view, .modules = &debuggee->modules};
    if (still)
        return inspection_repeat(inspection, error);
    inspection_refresh(inspection);
    return update_modules(debuggee, error);
}

bool inspection_repeat(struct inspection *inspection, struct error *error) {
    return update_modules(inspection->debuggee, error) && stand_still(inspection, error);
}

void inspection_refresh(struct inspection *inspection) {
    inspection->classifier.view = next_view(inspection->debuggee, false);
}

void inspection_end(struct inspection *inspection) {
    hold_end(&inspection->hold);
}

const struct thread_stack *inspection_walk(struct inspection *inspection,
                                           const struct thread_stack *thread) {
    AUTO_WALKER struct walker walker = {.view = inspection->view};
    size_t index = (size_t)(thread - inspection->threads);
    if (!thread->stop_reason)
        walker_walk(&walker, &inspection->capture->threads.items[index],
                    &inspection->threads[index]);
    return thread;
}

bool inspection_goes_on(const struct inspection *inspection, struct error *error) {
    return check_not_cancelled(inspection->debuggee, error);
}

bool inspection_can_read_objects(const struct inspection *inspection, struct error *error) {
    const struct view *view = inspection->view;
    if (!check_has_heap(view->memory.target, "the Java heap", error))
        return false;
    if (!view->layout->has[NEED_OBJECTS])
        return error_set(error, ERROR_UNSUPPORTED, "this JVM's objects cannot be read");
    return !view->is_collecting ||
           error_set(error, ERROR_BAD_DATA, "a collection is moving the objects%s",
                     view->memory.target->can.run ? ": resume, and try again" : " in this core");
}

/*
 * Free reading of a JVM, for the commands that follow pointers wherever the user leads them.
 *
 * All that is read lasts until the debuggee's next request, so none may be made meanwhile.
 */
#pragma once

#include "locate/classifier.h"
#include "session/debuggee.h"

struct inspection {
    struct debuggee *debuggee;
    struct view *view;
    struct modules *modules;
    struct hold hold;
    bool began_stop; /* the JVM was running until that */

    /* Only if the JVM stands still. `view->is_collecting` says whether objects can be trusted. */
    const struct capture *capture;
    /* All but unmounted virtual threads, in the capture's order. No frames until walked. */
    struct thread_stack *threads;
    size_t thread_count;

    struct classifier classifier; /* it knows threads only if the JVM stands still */
};

/*
 * With `still`, a JVM that is not yet held is held until the end, at a moment outside any
 * collection if there is one soon. End it even if this fails.
 */
bool inspection_begin(struct inspection *inspection, struct debuggee *debuggee, bool still,
                      struct error *error);

/* Begins a still one anew in the same hold, which frees all that was read. */
bool inspection_repeat(struct inspection *inspection, struct error *error);

/* Releases the JVM if the inspection holds it. What was read stays. It may be repeated. */
void inspection_end(struct inspection *inspection);

/* For one that only reads: frees all that was read, to go on with a later state. */
void inspection_refresh(struct inspection *inspection);

/* Fills in the frames of one of its threads, unless that has been done. */
const struct thread_stack *inspection_walk(struct inspection *inspection,
                                           const struct thread_stack *thread);

/* For long loops. False, with ERROR_CANCELLED, once the user has asked to stop. */
bool inspection_goes_on(const struct inspection *inspection, struct error *error);

/* Fails, with the reason, unless Java objects can be read now. */
bool inspection_can_read_objects(const struct inspection *inspection, struct error *error);

#include "analysis/addresses/location_details.h"

#include "analysis/addresses/detail_parts.h"
#include "base/thread_control.h"
#include "session/request.h"

/* A frame reaches from its sp to its caller's. Of those inlined together, the last is real. */
struct stack_place place_in_stack(const struct thread_stack *thread, struct range stack,
                                  uint64_t address, size_t *from) {
    const struct frame *frames = thread->frames;
    for (; *from + 1 < thread->frame_count; ++*from) {
        const struct frame *frame = &frames[*from], *caller = frame + 1;
        if (!range_contains(stack, frame->sp) || !range_contains(stack, caller->sp) || !frame->pc ||
            !caller->pc || address >= caller->sp)
            continue;
        if (address < frame->sp)
            break;
        return (struct stack_place){.frame = frame, .number = *from};
    }
    bool is_unused =
        thread->frame_count && range_contains(stack, frames[0].sp) && address < frames[0].sp;
    return (struct stack_place){.remark = is_unused          ? "below the stack pointer"
                                          : thread->complete ? "in no frame"
                                                             : "in no frame that could be walked"};
}

bool add_fleeting_details(struct inspection *inspection, struct location *locations, size_t count) {
    for (struct location *location = locations; location < locations + count; location++) {
        if (location->kind != LOCATION_THREAD_STACK)
            continue;
        struct location_detail *detail = new_detail(inspection->view, location);
        if (!detail)
            return false;
        struct stack_place place = place_in_stack(inspection_walk(inspection, location->thread),
                                                  location->range, location->address, &(size_t){0});
        *detail = (struct location_detail){
            .frame = place.frame, .frame_number = place.number, .remark = place.remark};
    }
    return add_object_details(inspection->view, locations, count);
}

static const struct location *classify_held(struct inspection *inspection,
                                            const uint64_t *addresses, size_t count, bool fleeting,
                                            struct error *error) {
    struct location *locations = arena_array(inspection->view->arena, count, sizeof *locations);
    for (size_t i = 0; locations && i < count; i++)
        locations[i] = classify(&inspection->classifier, addresses[i]);
    if (!locations || (fleeting && !add_fleeting_details(inspection, locations, count))) {
        error_no_memory(error);
        return NULL;
    }
    inspection_end(inspection);
    add_structure_details(inspection, locations, count);
    return locations;
}

static const struct location *classify_further(struct debuggee *debuggee, const uint64_t *addresses,
                                               size_t count, bool fleeting, struct error *error) {
    const struct location *locations = debuggee_classify(debuggee, addresses, count, error);
    bool has_more = false;
    for (size_t i = 0; locations && count <= MOST_DETAILED_ADDRESSES && i < count; i++)
        has_more |= (fleeting && (locations[i].kind == LOCATION_JAVA_HEAP ||
                                  locations[i].kind == LOCATION_THREAD_STACK)) ||
                    may_be_in_structure(&debuggee->view, &locations[i]);
    if (!has_more)
        return locations;
    sigset_t suspending = suspending_signals(), previous;
    pthread_sigmask(SIG_BLOCK, &suspending, &previous);
    struct inspection inspection;
    locations = inspection_begin(&inspection, debuggee, true, error)
                    ? classify_held(&inspection, addresses, count, fleeting, error)
                    : NULL;
    inspection_end(&inspection);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return locations;
}

const struct location *classify_in_detail(struct debuggee *debuggee, const uint64_t *addresses,
                                          size_t count, struct error *error) {
    return classify_further(debuggee, addresses, count, true, error);
}

const struct location *classify_with_structures(struct debuggee *debuggee,
                                                const uint64_t *addresses, size_t count,
                                                struct error *error) {
    return classify_further(debuggee, addresses, count, false, error);
}

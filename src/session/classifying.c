/* The request behind debuggee_classify: many addresses in one stop. */
#include "locate/classifier.h"
#include "session/request.h"

struct question {
    uint64_t address;
    size_t position;
};

struct classification {
    const struct question *questions; /* by address, which keeps the caches warm */
    size_t count;
    struct location *locations;
};

/* A blob that is being written looks damaged. */
static bool is_in_flux(const struct view *view, const struct location *location) {
    return location->kind == LOCATION_UNKNOWN && code_cache_contains(view, location->address);
}

/* Threads are no doubt, but the new stop has replaced their records. */
static bool must_be_redone(const struct view *view, const struct location *location) {
    return location->thread || is_in_flux(view, location) ||
           (location->blob && ((const struct blob *)location->blob)->is_stale);
}

/* A retry holds the JVM, so it answers only what is in doubt. */
static bool decode_addresses(struct debuggee *debuggee, struct thread_stack *threads, void *context,
                             bool *worth_retrying, struct error *error) {
    struct classification *job = context;
    struct classifier classifier;
    bool is_retry = job->locations != NULL;
    if (!is_retry)
        job->locations = arena_array(debuggee->view.arena, job->count, sizeof *job->locations);
    if (!job->locations ||
        !classifier_init(&classifier, &debuggee->view, &debuggee->capture, threads))
        return error_no_memory(error);
    const struct location *previous = NULL;
    for (size_t i = 0; i < job->count; i++) {
        if (!check_not_cancelled(debuggee, error))
            return false;
        uint64_t address = job->questions[i].address;
        struct location *location = &job->locations[job->questions[i].position];
        if (is_retry && !must_be_redone(&debuggee->view, location))
            continue;
        bool is_repeated = previous && address == (previous->address | previous->signature);
        *location = is_repeated ? *previous : classify(&classifier, address);
        *worth_retrying |= is_in_flux(&debuggee->view, location);
        previous = location;
    }
    return true;
}

const struct location *debuggee_classify(struct debuggee *debuggee, const uint64_t *addresses,
                                         size_t count, struct error *error) {
    AUTO_FREE struct question *questions = calloc(count + 1, sizeof *questions);
    if (!questions) {
        error_no_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        questions[i] = (struct question){addresses[i], i};
    sort_by_address(questions, count, sizeof *questions);
    struct classification job = {questions, count, NULL};
    struct decoder decoder = {.amends = true, .decode = decode_addresses, .context = &job};
    return run_request(debuggee, &decoder, error) ? job.locations : NULL;
}

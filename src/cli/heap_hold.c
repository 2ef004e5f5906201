#include "cli/heap_hold.h"

#include "cli/signals.h"
#include "output/census_text.h"

#define COLLECTION_PATIENCE_US 5000000
#define ALLOCATION_PATIENCE_US 1000000
#define LEAST_RETRY_US 50U
#define RETRY_DOUBLINGS 8
#define PROGRESS_US 200000

static uint64_t next_progress_us;

static void show_progress(const char *phase, uint64_t done, uint64_t total) {
    if (monotonic_us() < next_progress_us)
        return;
    next_progress_us = monotonic_us() + PROGRESS_US;
    char line[96];
    (void)snprintf(line, sizeof line, "%s: %" PRIu64 " of %" PRIu64 " MiB", phase, done / MIB,
                   total / MIB);
    console_progress(line);
}

/* How long it is worth looking for a better moment than this. */
static uint64_t patience_us(struct heap_hold *hold, const struct error *error) {
    if (hold->inspection.jvm->is_collecting)
        return COLLECTION_PATIENCE_US;
    bool is_passing = error ? error->code == ERROR_BAD_DATA : !heap_scan_is_settled(&hold->scan);
    return is_passing ? ALLOCATION_PATIENCE_US : 0;
}

/* A constant pause can keep step with a JVM's collections, and meet one each time. */
static void pause_before_retry(unsigned tries) {
    usleep(LEAST_RETRY_US << tries % RETRY_DOUBLINGS);
}

static void end_attempt(struct heap_hold *hold) {
    if (hold->inspection.jvm)
        memory_use_excerpts(&hold->inspection.jvm->memory, NULL);
    heap_scan_end(&hold->scan);
    session_end_inspection(hold->session, &hold->inspection);
    console_progress(NULL);
}

/* A session's own hold may move to a later moment, as long as no command has seen it. */
static bool find_walkable_moment(struct heap_hold *hold) {
    struct session *session = hold->session;
    struct inspection *inspection = &hold->inspection;
    bool may_retry = !session_is_core(session) && !(session->holding && session->hold_was_seen);
    uint64_t began_us = monotonic_us();
    for (unsigned tries = 0; !signals_cancelled(); pause_before_retry(tries++)) {
        struct error error;
        next_progress_us = monotonic_us() + PROGRESS_US;
        if (!session_begin_inspection(session, inspection, true))
            return false;
        memory_use_excerpts(&inspection->jvm->memory, &hold->classes);
        bool is_mapped = heap_scan_begin(&hold->scan, inspection, show_progress, &error);
        if (!may_retry || monotonic_us() - began_us >= patience_us(hold, is_mapped ? NULL : &error))
            return is_mapped || console_report(&error);
        end_attempt(hold);
        session_release(session);
    }
    return false;
}

bool heap_hold_begin(struct heap_hold *hold, struct session *session, unsigned reads) {
    *hold = (struct heap_hold){session, .inspection.debuggee = session->debuggee};
    if (!session_is_core(session) && session->policy != HOLD_ALWAYS)
        console_announce("JVM %d is stopped until its heap has been read.",
                         debuggee_summary(session->debuggee)->pid);
    bool was_holding = session->holding;
    hold->classes = rehearse_classes(session->debuggee, READS_SHAPES | reads);
    if (!find_walkable_moment(hold))
        return false;
    if (!was_holding || session->holding)
        return true;
    /* The session gave up its hold to find this moment, so it takes over the inspection's. */
    hold->inspection.took_hold = false;
    return session_hold(session);
}

void heap_hold_end(struct heap_hold *hold) {
    end_attempt(hold);
    excerpts_clear(&hold->classes);
}

enum status report_coverage(const struct heap_coverage *coverage) {
    write_coverage(console_out(), "Incomplete: ", coverage);
    if (coverage->allocating_threads)
        console_note("%zu threads were inside the VM. If one had just taken memory, dead objects "
                     "in it were counted, or its new object was missed.",
                     coverage->allocating_threads);
    if (coverage->is_traced)
        console_note("Under this collector, only objects that can be reached are found.");
    return status_of(
        coverage_is_whole(coverage) ||
        console_error("the heap could not be walked whole, so the result is incomplete"));
}

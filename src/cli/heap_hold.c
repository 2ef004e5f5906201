#include "cli/heap_hold.h"

#include "cli/signals.h"
#include "output/census_text.h"

#define COLLECTION_PATIENCE_US 5000000
#define ALLOCATION_PATIENCE_US 200000
#define RETRY_US 2000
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

/* It may have taken memory for an object or a TLAB that nothing describes yet. */
static bool has_thread_in_vm(const struct inspection *inspection) {
    for (size_t i = 0; i < inspection->thread_count; i++)
        if (inspection->threads[i].java &&
            has_vm_state(inspection->threads[i].java, "_thread_in_vm"))
            return true;
    return false;
}

bool heap_hold_begin(struct heap_hold *hold, struct session *session) {
    *hold = (struct heap_hold){.session = session};
    if (!session->target.core.path && session->policy != HOLD_ALWAYS)
        console_announce("JVM %d is stopped until its heap has been read.",
                         debuggee_summary(session->debuggee)->pid);
    for (uint64_t began_us = monotonic_us();; usleep(RETRY_US)) {
        struct inspection *inspection = &hold->inspection;
        struct error error;
        next_progress_us = monotonic_us() + PROGRESS_US;
        if (!session_begin_inspection(session, inspection, true))
            return false;
        bool is_mapped = heap_scan_begin(&hold->scan, inspection, show_progress, &error);
        uint64_t patience_us =
            inspection->jvm->is_collecting ? COLLECTION_PATIENCE_US
            : (is_mapped ? has_thread_in_vm(inspection) : error.code == ERROR_BAD_DATA)
                ? ALLOCATION_PATIENCE_US
                : 0;
        if (!inspection->took_hold || monotonic_us() - began_us >= patience_us)
            return is_mapped || console_report(&error);
        heap_hold_end(hold);
        if (signals_cancelled())
            return false;
    }
}

void heap_hold_end(struct heap_hold *hold) {
    heap_scan_end(&hold->scan);
    session_end_inspection(hold->session, &hold->inspection);
    console_progress(NULL);
}

enum status report_coverage(const struct heap_coverage *coverage) {
    write_coverage(console_out(), "Incomplete: ", coverage);
    if (coverage->is_traced)
        console_note("Under this collector, only objects that can be reached are found.");
    return status_of(
        coverage_is_whole(coverage) ||
        console_error("the heap could not be walked whole, so the result is incomplete"));
}

/* OutOfMemoryErrors that the JVM has outlived. */
#include "analysis/vitals/checkup.h"

#define PROBLEM_SECONDS 60
#define SUSPECT_SECONDS 900

static const char *advise(const struct checkup *checkup, const char *message) {
    static const struct {
        const char *part, *command, *advice;
    } ADVICE[] = {
        {"heap space", "heap", "what fills the heap. If little does, one request was too large"},
        {"GC overhead", "heap", "what fills the heap"},
        {"Metaspace", "memory", "how full metaspace is, and which class loaders hold it"},
        {"native thread", "stack --group",
         "which threads there are. Check `ulimit -u` and pids.max"},
        {"array size", "events --log exc", "which thread asked for an array that no heap can hold"},
        {"", "memory", "which memory is short. The application's log may have the error's stack"},
    };
    size_t i = 0;
    while (!strstr(message, ADVICE[i].part))
        i++;
    return arena_printf(checkup->arena, "Run %s to see %s.",
                        command_for(checkup, ADVICE[i].command), ADVICE[i].advice);
}

static void report_logged(struct checkup *checkup, const struct recent_event *latest,
                          size_t count) {
    const struct vitals *now = &checkup->last.vitals;
    double age = time_of_moment(&checkup->last) - latest->time;
    bool knows_age = is_measured(now->uptime_us);
    enum severity severity = age > SUSPECT_SECONDS                 ? SEVERITY_NOTE
                             : age > PROBLEM_SECONDS || !knows_age ? SEVERITY_SUSPECT
                                                                   : SEVERITY_PROBLEM;
    struct finding *finding = finding_add(
        checkup->findings, FINDING_OUT_OF_MEMORY, severity,
        "the JVM threw OutOfMemoryError%s%s %s%s ago, and went on", *latest->text ? ": " : "",
        latest->text, knows_age ? "" : "at least ", spell_seconds(age).text);
    finding_add_evidence(finding, "its log of the latest exceptions has %zu of them", count);
    if (strstr(latest->text, "heap space") && vitals_heap_share(now) >= 0)
        finding_add_evidence(finding, "%.0f%% of the heap's %s is still in use",
                             100 * vitals_heap_share(now), spell_size(now->heap_max).text);
    finding->limit = strstr(latest->text, "native thread") ? LIMIT_THREADS : LIMIT_NOT_SHARED;
    finding->next = advise(checkup, latest->text);
}

/* Other exceptions have pushed them out of the log. */
static void report_counted(struct checkup *checkup, uint64_t count) {
    bool is_new = gauge_growth(checkup, GAUGE_OUT_OF_MEMORY_ERRORS);
    bool is_recent = checkup->last.vitals.uptime_us / 1000000 < SUSPECT_SECONDS;
    struct finding *finding =
        finding_add(checkup->findings, FINDING_OUT_OF_MEMORY,
                    is_new      ? SEVERITY_PROBLEM
                    : is_recent ? SEVERITY_SUSPECT
                                : SEVERITY_NOTE,
                    "the JVM has %sthrown OutOfMemoryError, and went on", is_new ? "just " : "");
    finding_add_evidence(finding, "the VM has counted %s, but its log no longer says when or why",
                         spell_count(count).text);
    finding->next = advise(checkup, "");
}

/* Java code throws this one, so the VM logs nothing. But it first waits for half a second. */
static void report_direct_memory(struct checkup *checkup) {
    struct finding *finding = NULL;
    for (size_t i = 0; checkup->dump && i < checkup->dump->thread_count; i++) {
        const struct thread_stack *thread = &checkup->dump->threads[i];
        if (!has_frame_named(thread, "java.lang.Thread.sleep") ||
            !has_frame_named(thread, "java.nio.Bits.reserveMemory"))
            continue;
        finding =
            finding
                ?: finding_add(checkup->findings, FINDING_OUT_OF_MEMORY, SEVERITY_SUSPECT,
                               "direct memory has run out: \"%s\" waits for buffers to be freed",
                               acting_name(thread));
        finding_add_thread(finding, acting_name(thread));
    }
    if (!finding)
        return;
    finding_add_evidence(finding, "it sleeps in java.nio.Bits.reserveMemory, which throws "
                                  "OutOfMemoryError unless a collection frees enough");
    finding->next = arena_printf(checkup->arena,
                                 "Run %s to see the direct buffers. If they are all needed, raise "
                                 "-XX:MaxDirectMemorySize.",
                                 command_for(checkup, "memory"));
}

void check_errors(struct checkup *checkup) {
    const struct moment *last = &checkup->last;
    const struct recent_event *latest = NULL;
    uint64_t counted = last->gauges.of[GAUGE_OUT_OF_MEMORY_ERRORS];
    size_t count = 0;
    if (checkup->dump && checkup->dump->crash)
        return;
    for (size_t i = 0; i < last->events.count; i++) {
        if (last->events.items[i].kind == EVENT_OUT_OF_MEMORY) {
            /* One that is thrown again on its way out is logged with no message. */
            latest = latest && !*last->events.items[i].text &&
                             last->events.items[i].time - latest->time < 1
                         ? latest
                         : &last->events.items[i];
            count++;
        }
    }
    if (latest)
        report_logged(checkup, latest, count);
    else if (or_zero(counted))
        report_counted(checkup, counted);
    report_direct_memory(checkup);
    if (last->has_events || is_measured(counted))
        checklist_tick(checkup->checklist, "recent OutOfMemoryErrors");
    else
        checklist_skip(checkup->checklist, "recent OutOfMemoryErrors",
                       "the VM's event logs are not there");
}

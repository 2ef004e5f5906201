#include "analysis/vitals/checkup.h"
#include "base/thread_control.h"
#include "session/request.h"

#define POLL_US 2000
#define LEAST_INTERVAL_US 200000
#define FIRST_CHART_STEP_US 20000
#define STARTING_CLASSES_PER_SECOND 50
#define LONGEST_START_US 120000000

struct health_check {
    struct checkup checkup;
    struct vitals_reader *reader; /* NULL for a snapshot */
    pthread_t thread;
    bool has_thread;
    atomic_bool must_end;
    struct vitals chart[MOST_HEALTH_READINGS];
    size_t chart_count;
    uint64_t chart_step_us;
    struct arena arena;
};

/* It always leaves room for the last reading. */
static void add_to_chart(struct health_check *check, const struct vitals *vitals) {
    if (check->chart_count &&
        vitals->time_us - check->chart[check->chart_count - 1].time_us < check->chart_step_us)
        return;
    check->chart[check->chart_count++] = *vitals;
    if (check->chart_count < MOST_HEALTH_READINGS)
        return;
    check->chart_count /= 2;
    check->chart_step_us *= 2;
    for (size_t i = 0; i < check->chart_count; i++)
        check->chart[i] = check->chart[2 * i];
}

static void note_reading(struct polled *polled, const struct vitals *before,
                         const struct vitals *now, const struct gauge_values *gauges) {
    uint64_t compiler = gauges->of[GAUGE_COMPILER_STATE];
    polled->readings++;
    polled->with_compiler_off += is_measured(compiler) && compiler != COMPILER_RUNS;
    polled->most_code_used = MAX(polled->most_code_used, or_zero(gauges->of[GAUGE_CODE_USED]));
    polled->most_stalled = MAX(polled->most_stalled, or_zero(gauges->of[GAUGE_STALLED_THREADS]));
    if (!now->is_collecting)
        polled->least_heap_used = MIN(polled->least_heap_used, now->heap_used);
    if (!*gauges->cause)
        return;
    enum collection_cause cause = cause_named(gauges->cause);
    polled->cost_us[cause] += or_zero(growth_of(before->pause_us, now->pause_us)) +
                              or_zero(growth_of(before->collector_cpu_us, now->collector_cpu_us));
    if (cause == CAUSE_CODE_CACHE)
        polled->code_cache_collections += or_zero(growth_of(before->collections, now->collections));
    memcpy(polled->cause_names[cause], gauges->cause, CAUSE_SIZE);
}

static void *poll_vitals(void *argument) {
    struct health_check *check = argument;
    const struct timespec delay = timespec_of_us(POLL_US);
    struct moment *last = &check->checkup.last;
    prefer_prompt_wakeups();
    for (struct vitals now; !check->must_end && vitals_read(check->reader, &now);
         nanosleep(&delay, NULL)) {
        note_reading(&check->checkup.polled, &last->vitals, &now, &check->reader->values);
        add_to_chart(check, &now);
        last->vitals = now;
        last->gauges = check->reader->values;
    }
    return NULL;
}

static bool begin(struct health_check *check, struct debuggee *debuggee, struct error *error) {
    struct checkup *checkup = &check->checkup;
    struct target *target = checkup->target = debuggee->target;
    if (target->snapshot) {
        moment_of_snapshot(target->snapshot, &check->arena, &checkup->first, &checkup->heap);
    } else if (!(check->reader = vitals_open(debuggee, error))) {
        return false;
    } else if (!moment_read(check->reader, &check->arena, &checkup->first)) {
        return target->operations->check_alive(target, error) &&
               error_set(error, ERROR_BAD_DATA, "the JVM's counters cannot be read");
    }
    checkup->heap = check->reader ? check->reader->heap : checkup->heap;
    checkup->last = checkup->first;
    checkup->polled.least_heap_used = VITAL_UNKNOWN;
    if (!check->reader || !debuggee_runs(debuggee))
        return true;
    checkup->first_cgroup = cgroup_read(check->reader->process);
    check->chart_step_us = FIRST_CHART_STEP_US;
    int failure = start_quiet_thread(&check->thread, poll_vitals, check);
    check->has_thread = !failure;
    return !failure || explain_unstarted_thread(failure, error);
}

struct health_check *health_begin(struct debuggee *debuggee, struct error *error) {
    struct health_check *check = calloc(1, sizeof *check);
    if (check ? begin(check, debuggee, error) : error_no_memory(error))
        return check;
    health_abandon(check);
    return NULL;
}

static void stop_polling(struct health_check *check) {
    check->must_end = true;
    if (check->has_thread)
        pthread_join(check->thread, NULL);
    check->has_thread = false;
}

void health_abandon(struct health_check *check) {
    if (!check)
        return;
    stop_polling(check);
    vitals_close(check->reader);
    arena_clear(&check->arena);
    free(check);
}

const char *command_for(const struct checkup *checkup, const char *command) {
    if (checkup->target->can.run)
        return arena_printf(checkup->arena, "`jhsdb-c %s %d`", command, checkup->target->pid);
    return arena_printf(checkup->arena, "`jhsdb-c %s` on %s", command,
                        checkup->target->snapshot ? "the JVM itself" : "the same core");
}

bool is_starting(const struct checkup *checkup) {
    return checkup->last.vitals.uptime_us < LONGEST_START_US &&
           gauge_growth(checkup, GAUGE_LOADED_CLASSES) * 1000000 >
               STARTING_CLASSES_PER_SECOND * checkup->health->interval_us;
}

static void summarize(const struct health_check *check, struct health *health) {
    static const char *const NAMES[] = {
        [HEAP_SERIAL] = "Serial",
        [HEAP_CMS] = "CMS",
        [HEAP_PARALLEL] = "Parallel",
        [HEAP_G1] = "G1",
        [HEAP_Z] = "ZGC",
        [HEAP_EPSILON] = "Epsilon",
        [HEAP_SHENANDOAH] = "Shenandoah",
    };
    const struct checkup *checkup = &check->checkup;
    const struct vitals *first = &checkup->first.vitals, *last = &checkup->last.vitals;
    const uint64_t *gauges = checkup->last.gauges.of;
    const struct allowance unknown = {VITAL_UNKNOWN, VITAL_UNKNOWN};
    uint64_t interval = or_zero(growth_of(first->time_us, last->time_us));
    uint64_t cpu = growth_of(first->cpu_us, last->cpu_us);
    *health =
        (struct health){.now = *last,
                        .used_millicpus = VITAL_UNKNOWN,
                        .throttled_share = -1,
                        .collector = is_measured(last->heap_max) ? NAMES[checkup->heap] : NULL,
                        .in_interval = {VITAL_UNKNOWN, VITAL_UNKNOWN, -1},
                        .since_start = {last->collections, last->full_collections,
                                        is_measured(gauges[GAUGE_SAFEPOINT_TIME])
                                            ? share_of(last->pause_us, last->uptime_us)
                                            : -1},
                        .code_cache = {gauges[GAUGE_CODE_USED], gauges[GAUGE_CODE_MAX]},
                        .descriptors = unknown,
                        .user_threads = unknown,
                        .pids = unknown,
                        .mappings = unknown};
    if (interval < LEAST_INTERVAL_US)
        return;
    health->interval_us = interval;
    health->used_millicpus = is_measured(cpu) ? cpu * 1000 / interval : VITAL_UNKNOWN;
    health->in_interval = (struct collection_figures){
        growth_of(first->collections, last->collections),
        growth_of(first->full_collections, last->full_collections), vitals_gc_share(first, last)};
    memcpy(health->readings, check->chart, sizeof check->chart);
    health->reading_count = check->chart_count;
    health->readings[health->reading_count++] = *last;
}

void health_end(struct health_check *check, const struct dump *dump, struct health *health,
                struct findings *findings, struct checklist *checklist) {
    struct checkup *checkup = &check->checkup;
    bool has_polled = check->has_thread;
    stop_polling(check);
    if (has_polled)
        moment_read(check->reader, &check->arena, &checkup->last);
    checkup->dump = dump;
    checkup->health = health;
    checkup->findings = findings;
    checkup->checklist = checklist;
    checkup->arena = findings->arena;
    summarize(check, health);
    if (!health->interval_us)
        checkup->first = checkup->last;
    check_collector(checkup);
    check_errors(checkup);
    check_compiler(checkup);
    check_limits(checkup);
    health_abandon(check);
}

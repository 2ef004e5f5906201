/* Whether the collector takes too much of the time, and why. */
#include "analysis/vitals/checkup.h"

#define LEAST_SHOWN_SHARE 0.001
#define NOTED_SHARE 0.1
#define FULL_AFTER_FULL 0.6 /* of the heap: a full old generation is two thirds of it */
#define FULL_AFTER_ANY 0.8  /* where a collection leaves some garbage */
#define FULL_AT_LOWEST 0.7  /* a concurrent collector needs room to work in */
#define LEAST_FOR_PROOF 3   /* collections */
#define MOST_AT_START 5     /* that metaspace sets off */
#define LONG_PAUSE_SECONDS 1
#define STALLED_SUSPECT 0.02
#define STALLED_PROBLEM 0.1
#define YOUNG_JVM_US 60000000
#define LEAST_SPAN_SECONDS 1
#define LEAST_GROWTH ((uint64_t)16 << 20)

struct pressure {
    struct checkup *checkup;
    const struct health *health;
    struct recent_collections recent;
    double share;            /* that the rules go by */
    double stalled, working; /* of a concurrent collector */
    uint64_t count, full_count;
    uint64_t kept; /* the least that was in use after a collection */
    bool is_heap_full, is_from_log;
};

/* The shares of the time from which it is a suspect, and a problem. */
struct thresholds {
    double suspect, problem;
};

static const struct thresholds NEEDLESS = {0.1, 0.25}, ORDINARY = {0.3, 0.5};

static double percent(double share) {
    return 100 * share;
}

static void measure_concurrent(struct pressure *it) {
    const struct checkup *checkup = it->checkup;
    const struct vitals *first = &checkup->first.vitals, *last = &checkup->last.vitals;
    uint64_t interval = it->health->interval_us;
    it->stalled = checkup->heap == HEAP_Z
                      ? share_of(growth_of(first->stall_us, last->stall_us), interval)
                      : share_of(growth_of(first->pause_us, last->pause_us), interval);
    it->working = share_of(growth_of(first->collector_cpu_us, last->collector_cpu_us),
                           interval * or_zero(last->allowed_millicpus) / 1000);
}

static struct pressure measure(struct checkup *checkup) {
    const struct health *health = checkup->health;
    struct pressure it = {checkup,
                          health,
                          recent_collections_of(checkup),
                          .share = health->in_interval.share,
                          .stalled = -1,
                          .working = -1};
    const struct recent_collections *recent = &it.recent;
    it.count = MAX(or_zero(health->in_interval.count), recent->count);
    it.full_count = MAX(or_zero(health->in_interval.full_count), recent->full_count);
    it.kept = recent->least_after;
    /* The interval may lie within one long pause, or between two. */
    it.is_from_log = recent->share >= 0 &&
                     (health->interval_us ? recent->idle <= recent->longest : recent->span > 0);
    if (it.is_from_log)
        it.share = recent->share;
    else if (health->interval_us)
        it.count = or_zero(health->in_interval.count);
    if (is_concurrent(checkup->heap))
        measure_concurrent(&it);
    /* The logged collections may all be young ones, or cycles during which more was allocated. */
    if (it.count || is_concurrent(checkup->heap))
        it.kept = MIN(it.kept, checkup->polled.least_heap_used);
    /* These leave all garbage in the old generation until a full collection. */
    bool shows_live_data =
        it.full_count || (checkup->heap != HEAP_SERIAL && checkup->heap != HEAP_PARALLEL);
    it.is_heap_full = shows_live_data && share_of(it.kept, health->now.heap_max) >=
                                             (it.full_count > 1              ? FULL_AFTER_FULL
                                              : is_concurrent(checkup->heap) ? FULL_AT_LOWEST
                                                                             : FULL_AFTER_ANY);
    return it;
}

/* A JVM that builds up its data copies all that it allocates, and resizes its heap as it goes. */
static bool is_settling(const struct pressure *it) {
    const struct checkup *checkup = it->checkup;
    uint64_t before = or_zero(checkup->first.vitals.heap_after_collection);
    uint64_t grown = or_zero(growth_of(before, it->health->now.heap_after_collection));
    if (it->is_heap_full || it->recent.cause == CAUSE_REQUEST)
        return false;
    if (it->recent.cause == CAUSE_METASPACE)
        return is_starting(checkup) && it->count <= MOST_AT_START && it->share < ORDINARY.problem;
    return is_starting(checkup) ||
           (it->health->now.uptime_us < YOUNG_JVM_US && it->health->interval_us &&
            grown > MAX(before / 4, LEAST_GROWTH) &&
            grown > it->count * or_zero(it->recent.mean_freed) / 4 &&
            share_of(it->health->now.heap_after_collection, it->health->now.heap_max) <
                FULL_AFTER_FULL);
}

static enum severity by_share(double share, struct thresholds thresholds) {
    return share >= thresholds.problem   ? SEVERITY_PROBLEM
           : share >= thresholds.suspect ? SEVERITY_SUSPECT
                                         : SEVERITY_NOTE;
}

static enum severity concurrent_severity(const struct pressure *it) {
    const struct checkup *checkup = it->checkup;
    size_t degenerated = it->recent.cause == CAUSE_REQUEST ? 0 : it->recent.degenerated;
    enum severity severity = SEVERITY_NOTE;
    if (checkup->heap == HEAP_Z || degenerated)
        severity = by_share(it->stalled, (struct thresholds){STALLED_SUSPECT, STALLED_PROBLEM});
    if (checkup->heap == HEAP_SHENANDOAH && degenerated < 2)
        severity =
            MAX(severity, it->stalled >= NEEDLESS.problem ? SEVERITY_SUSPECT : SEVERITY_NOTE);
    bool is_needless = it->is_heap_full || it->recent.cause != CAUSE_ALLOCATION;
    bool was_waiting = degenerated > 1 || or_zero(checkup->last.gauges.of[GAUGE_STALLED_THREADS]);
    if ((is_needless && it->share >= NEEDLESS.problem) || (!it->health->interval_us && was_waiting))
        severity = MIN(severity, SEVERITY_SUSPECT);
    return severity;
}

static enum severity stopping_severity(const struct pressure *it) {
    const struct recent_collections *recent = &it->recent;
    bool is_needless =
        it->is_heap_full || recent->cause == CAUSE_REQUEST || recent->cause == CAUSE_METASPACE;
    enum severity severity = by_share(it->share, is_needless ? NEEDLESS : ORDINARY);
    bool is_thrashing = it->is_heap_full && it->full_count >= LEAST_FOR_PROOF;
    if (!it->health->interval_us && !is_thrashing)
        severity =
            MAX(severity, is_needless || recent->span >= LEAST_SPAN_SECONDS ? SEVERITY_SUSPECT
                                                                            : SEVERITY_NOTE);
    /* A core does not say how long the JVM has been quiet since its last event. */
    if (!is_measured(it->health->now.uptime_us) && !it->health->now.is_collecting)
        severity = MAX(severity, is_thrashing ? SEVERITY_SUSPECT : SEVERITY_NOTE);
    if (it->count < LEAST_FOR_PROOF)
        severity = SEVERITY_NOTE;
    bool has_long_pause = recent->under_way >= LONG_PAUSE_SECONDS ||
                          (it->health->in_interval.share >= ORDINARY.problem &&
                           or_zero(it->health->in_interval.count) < LEAST_FOR_PROOF);
    return has_long_pause ? MIN(severity, SEVERITY_SUSPECT) : severity;
}

static const char *effect_of(const struct pressure *it) {
    const struct checkup *checkup = it->checkup;
    const struct recent_collections *recent = &it->recent;
    struct arena *arena = checkup->arena;
    if (checkup->heap == HEAP_Z && it->stalled >= STALLED_SUSPECT)
        return arena_printf(arena, "allocation stalls hold up threads for %.0f%% of the time",
                            percent(it->stalled));
    if (checkup->heap == HEAP_SHENANDOAH && recent->degenerated && it->stalled >= STALLED_SUSPECT)
        return arena_printf(arena, "degenerated cycles stop the JVM for %.0f%% of the time",
                            percent(it->stalled));
    if (is_concurrent(checkup->heap) && it->share < 0)
        return checkup->heap == HEAP_Z ? "threads are in allocation stalls"
                                       : "the latest cycles have degenerated";
    if (is_concurrent(checkup->heap) && it->working > it->stalled)
        return arena_printf(arena, "the collector uses %.0f%% of the JVM's processors",
                            percent(it->working));
    if (recent->under_way >= LONG_PAUSE_SECONDS &&
        (it->count < LEAST_FOR_PROOF || it->share < NOTED_SHARE))
        return arena_printf(arena, "one collection has stopped the JVM for %s so far",
                            spell_seconds(recent->under_way).text);
    return arena_printf(arena, "%scollections take %.0f%% of the time",
                        3 * it->full_count >= it->count && it->full_count ? "full " : "",
                        percent(it->share < NOTED_SHARE
                                    ? MAX(it->share, it->health->in_interval.share)
                                    : it->share));
}

static const char *explain_allocation(const struct pressure *it, const char **next) {
    const struct checkup *checkup = it->checkup;
    if (it->count < LEAST_FOR_PROOF && !is_concurrent(checkup->heap)) {
        *next = arena_printf(checkup->arena,
                             "Run %s again when it has ended. A long pause comes of much live "
                             "data, of too few processors, or of swapping.",
                             command_for(checkup, "diagnose"));
        return NULL;
    }
    *next = arena_printf(checkup->arena, "Run %s to see which code is busy allocating. %s",
                         command_for(checkup, "sample"),
                         is_concurrent(checkup->heap)
                             ? "A higher -Xmx or -XX:ConcGCThreads lets the collector keep up."
                             : "A larger young generation (-Xmn, or a higher -Xmx) needs fewer.");
    if (!is_measured(it->kept))
        return NULL;
    if (is_concurrent(checkup->heap))
        return "the application allocates fast for the free room in its heap";
    return 3 * it->full_count >= it->count
               ? "the application allocates fast, and its objects outlive the young generation"
               : "the application allocates fast for the size of its young generation";
}

/* Returns the reason, or NULL if that is not known. */
static const char *explain(const struct pressure *it, const char **next) {
    const struct checkup *checkup = it->checkup;
    struct arena *arena = checkup->arena;
    enum collection_cause cause = it->recent.cause;
    if (cause == CAUSE_REQUEST) {
        const char *name = it->recent.cause_name ?: "";
        bool is_by_tool =
            strstr(name, "Inspection") || strstr(name, "Dump") || strstr(name, "Diagnostic");
        *next = is_by_tool ? "Find what runs jcmd or jmap on this JVM."
                           : arena_printf(arena,
                                          "Run %s and look for java.lang.Runtime.gc. "
                                          "-XX:+ExplicitGCInvokesConcurrent makes such calls "
                                          "cheaper, and -XX:+DisableExplicitGC ignores them.",
                                          command_for(checkup, "stack"));
        return is_by_tool ? "a tool asks for them" : "they are asked for, as by System.gc()";
    }
    if (cause == CAUSE_METASPACE || cause == CAUSE_CODE_CACHE) {
        bool is_code = cause == CAUSE_CODE_CACHE;
        *next = is_code ? "Raise -XX:ReservedCodeCacheSize."
                        : arena_printf(arena,
                                       "Run %s to see which class loaders there are. Raise "
                                       "-XX:MetaspaceSize, and any -XX:MaxMetaspaceSize.",
                                       command_for(checkup, "jmap --clstats --pid"));
        return is_code ? "the code cache keeps filling up" : "metaspace keeps filling up";
    }
    if (it->is_heap_full) {
        *next = arena_printf(arena,
                             "Run %s to see what fills the heap. If it is all needed, raise -Xmx.",
                             command_for(checkup, "heap"));
        return it->full_count > 1 ? "the heap is full of live data"
                                  : "the heap stays nearly full, probably of live data";
    }
    if (cause != CAUSE_HUMONGOUS)
        return explain_allocation(it, next);
    *next = arena_printf(arena,
                         "Run %s to see which code allocates large arrays. With a higher "
                         "-XX:G1HeapRegionSize, fewer of them are humongous.",
                         command_for(checkup, "sample"));
    return "humongous allocations set them off";
}

static void add_evidence(const struct pressure *it, struct finding *finding) {
    const struct recent_collections *recent = &it->recent;
    const struct collection_figures *interval = &it->health->in_interval;
    struct arena *arena = it->checkup->arena;
    if (is_measured(interval->count))
        finding_add_evidence(
            finding, "%s began %s %s%s in %s", it->health->collector,
            spell_count(interval->count).text, plural(interval->count, "collection", "collections"),
            or_zero(interval->full_count)
                ? arena_printf(arena, " (%s full)", spell_count(interval->full_count).text)
                : "",
            spell_duration(it->health->interval_us).text);
    if (it->is_from_log)
        finding_add_evidence(finding,
                             "the VM has logged %zu collections (%zu full) in the last %s, of "
                             "which the longest took %s",
                             recent->count, recent->full_count, spell_seconds(recent->span).text,
                             spell_seconds(recent->longest).text);
    if (recent->under_way >= LONG_PAUSE_SECONDS)
        finding_add_evidence(finding, "the one under way began %s ago",
                             spell_seconds(recent->under_way).text);
    if (it->checkup->polled.most_stalled > 1)
        finding_add_evidence(finding, "up to %s threads waited for memory at once",
                             spell_count(it->checkup->polled.most_stalled).text);
    if (recent->degenerated)
        finding_add_evidence(finding, "the VM has just logged %zu degenerated or full %s",
                             recent->degenerated, plural(recent->degenerated, "cycle", "cycles"));
    if (it->working >= 0)
        finding_add_evidence(finding, "its threads use %.0f%% of the JVM's processors",
                             percent(it->working));
    if (share_of(it->kept, it->health->now.heap_max) >= 0)
        finding_add_evidence(finding, "at least %s of %s (%.0f%%) stays in use%s",
                             spell_size(it->kept).text, spell_size(it->health->now.heap_max).text,
                             percent(share_of(it->kept, it->health->now.heap_max)),
                             is_concurrent(it->checkup->heap) || !is_measured(recent->mean_freed)
                                 ? ""
                                 : arena_printf(arena, ", and a %scollection frees %s on average",
                                                recent->full_count ? "full " : "",
                                                spell_size(recent->mean_freed).text));
    if (recent->cause_name)
        finding_add_evidence(finding, "the VM's main reason is \"%s\"", recent->cause_name);
    if (it->health->since_start.share >= LEAST_SHOWN_SHARE)
        finding_add_evidence(finding, "pauses have taken %.1f%% of the %s since the JVM started",
                             percent(it->health->since_start.share),
                             spell_duration(it->health->now.uptime_us).text);
    if (!it->health->interval_us)
        finding_add_evidence(finding, "the JVM was not watched, so this rests on its own records");
}

static void list_what_is_lacking(const struct pressure *it) {
    const struct checkup *checkup = it->checkup;
    if (it->health->in_interval.share < 0 && !checkup->last.has_events) {
        checklist_skip(checkup->checklist, "collections",
                       "the JVM was not watched, and its event logs are not there");
        return;
    }
    checklist_tick(checkup->checklist, "collections");
    if (!it->health->interval_us && is_concurrent(checkup->heap))
        checklist_skip(checkup->checklist, "a concurrent collector's share of the time",
                       "that needs a running JVM");
    if (!is_measured(checkup->last.gauges.of[GAUGE_SAFEPOINT_TIME]))
        checklist_skip(checkup->checklist, "the time and causes of earlier collections", "%s",
                       checkup->last.is_of_running_jvm
                           ? "the JVM has no perf data, because of -XX:-UsePerfData"
                           : "the core has no perf data");
}

void check_collector(struct checkup *checkup) {
    struct pressure it = measure(checkup);
    list_what_is_lacking(&it);
    enum severity severity =
        is_concurrent(checkup->heap) ? concurrent_severity(&it) : stopping_severity(&it);
    if (severity == SEVERITY_NOTE &&
        (it.share < NOTED_SHARE || it.count < LEAST_FOR_PROOF || !it.health->interval_us))
        return;
    bool is_excused = is_settling(&it) && it.recent.under_way < LONG_PAUSE_SECONDS;
    const char *next, *reason = explain(&it, &next);
    reason = is_excused ? "the JVM is starting, or building up its data" : reason;
    struct finding *finding =
        finding_add(checkup->findings, FINDING_GC_PRESSURE, is_excused ? SEVERITY_NOTE : severity,
                    "%s%s%s", effect_of(&it), reason ? ": " : "", reason ?: "");
    finding->next = next;
    add_evidence(&it, finding);
}

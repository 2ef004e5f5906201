#include "analysis/vitals/vitals_reader.h"
#include "session/request.h"

#define LATEST_RECORDS 2

_Static_assert(VITAL_UNKNOWN == GAUGE_UNKNOWN, "gauges are taken as they are");

struct vitals unknown_vitals(void) {
    struct vitals vitals;
    memset(&vitals, UINT8_MAX, sizeof vitals);
    vitals.is_collecting = false;
    return vitals;
}

struct vitals_reader *vitals_open(struct debuggee *debuggee, struct error *error) {
    struct vitals_reader *reader = malloc(sizeof *reader);
    if (!reader) {
        error_no_memory(error);
        return NULL;
    }
    AUTO_VIEW struct view view;
    view_open(&view, &debuggee->jvm, NULL);
    *reader = (struct vitals_reader){debuggee->target,
                                     heap_kind_of(view.layout, &view.memory),
                                     .events = event_sources_find(&view),
                                     .latest = unknown_vitals(),
                                     .statm = -1,
                                     .logged_collections = VITAL_UNKNOWN};
    if (!gauges_locate(&reader->gauges, &view, &reader->arena)) {
        vitals_close(reader);
        error_no_memory(error);
        return NULL;
    }
    gauges_read(&reader->gauges, &reader->values);
    if (reader->target->can.run)
        process_vitals_open(reader);
    return reader;
}

void vitals_close(struct vitals_reader *reader) {
    if (!reader)
        return;
    process_vitals_close(reader);
    arena_clear(&reader->arena);
    free(reader);
}

/* The log is read only until it has the result of the latest collection. */
static uint64_t use_after_collection(struct vitals_reader *reader, const struct vitals *vitals) {
    uint64_t use = reader->latest.heap_after_collection;
    if (reader->heap == HEAP_SHENANDOAH)
        return reader->values.of[GAUGE_HEAP_AFTER_CYCLE] ?: VITAL_UNKNOWN;
    if (!vitals->collections || vitals->collections == reader->logged_collections)
        return use;
    struct arena arena = {0};
    recent_events events = {0};
    recent_events_read(&reader->events, FROM_HEAP_LOG, LATEST_RECORDS, &arena, &events);
    for (size_t i = 0; i < events.count; i++) {
        if (events.items[i].kind != EVENT_COLLECTION_ENDED)
            continue;
        use = events.items[i].heap_used;
        if (i + 1 == events.count && !vitals->is_collecting)
            reader->logged_collections = vitals->collections;
    }
    arena_clear(&arena);
    return use;
}

/*
 * The VM's counter is odd for the last part of a safepoint, or all of it. Without symbols, perf
 * data counts a safepoint at its start, and adds its time at its end.
 */
static void follow_safepoint(struct vitals_reader *reader, const uint64_t *before,
                             struct vitals *vitals) {
    const uint64_t *now = reader->values.of;
    bool is_under_way = vitals->is_collecting;
    vitals->safepoint_id = vitals->collections;
    if (is_measured(now[GAUGE_SAFEPOINT_STATE]) && is_measured(now[GAUGE_SAFEPOINT_COUNTER])) {
        is_under_way = now[GAUGE_SAFEPOINT_STATE];
        vitals->safepoint_id = now[GAUGE_SAFEPOINT_COUNTER] / 2;
    } else if (is_measured(now[GAUGE_SAFEPOINTS])) {
        reader->counts_open_safepoint =
            now[GAUGE_SAFEPOINT_TIME] == before[GAUGE_SAFEPOINT_TIME] &&
            (reader->counts_open_safepoint || now[GAUGE_SAFEPOINTS] != before[GAUGE_SAFEPOINTS]);
        is_under_way |= reader->counts_open_safepoint;
        vitals->safepoint_id = now[GAUGE_SAFEPOINTS];
    }
    if (!or_zero(reader->latest.safepoint_us) ||
        vitals->safepoint_id != reader->latest.safepoint_id)
        reader->safepoint_since_us = vitals->time_us;
    vitals->safepoint_us = is_under_way ? vitals->time_us - reader->safepoint_since_us + 1 : 0;
}

/* Each of two readings stands for half of the time between them. */
static uint64_t polled_time(const struct vitals_reader *reader, const struct vitals *vitals,
                            uint64_t total, uint64_t was_so, uint64_t is_so) {
    if (!is_measured(is_so) || !reader->target->can.run)
        return VITAL_UNKNOWN;
    uint64_t half = or_zero(growth_of(reader->latest.time_us, vitals->time_us)) / 2;
    return or_zero(total) + (or_zero(was_so) ? half : 0) + (is_so ? half : 0);
}

static uint64_t pause_time(const struct vitals_reader *reader, const uint64_t *before,
                           const struct vitals *vitals) {
    const uint64_t *now = reader->values.of;
    uint64_t ended = now[reader->heap == HEAP_SHENANDOAH ? GAUGE_SAFEPOINT_TIME : GAUGE_PAUSE_TIME];
    if (!is_measured(ended))
        return polled_time(reader, vitals, reader->latest.pause_us, before[GAUGE_IS_COLLECTING],
                           now[GAUGE_IS_COLLECTING]);
    uint64_t open =
        reader->heap == HEAP_SHENANDOAH && vitals->is_collecting ? vitals->safepoint_us : 0;
    for (size_t i = 0; i < MAX_TIMED_COLLECTORS; i++) {
        uint64_t entry = or_zero(now[GAUGE_PAUSE_ENTRY + i]);
        if (entry > now[GAUGE_PAUSE_EXIT + i] && vitals->safepoint_us)
            open = MAX(open, or_zero(growth_of(entry / 1000, vitals->uptime_us)));
    }
    return MAX(ended / 1000 + open, or_zero(reader->latest.pause_us));
}

bool vitals_read(struct vitals_reader *reader, struct vitals *vitals) {
    struct gauge_values values;
    *vitals = unknown_vitals();
    if (!gauges_read(&reader->gauges, &values) && reader->target->can.run)
        return false;
    const struct gauge_values before = reader->values;
    const uint64_t *now = values.of;
    reader->values = values;
    vitals->time_us = monotonic_us();
    vitals->heap_max = now[GAUGE_HEAP_MAX];
    vitals->collections = now[GAUGE_COLLECTIONS];
    vitals->full_collections = now[GAUGE_FULL_COLLECTIONS];
    vitals->is_collecting = or_zero(now[GAUGE_IS_COLLECTING]);
    /* In a pause, an object may be in two places. */
    vitals->heap_used = is_measured(now[GAUGE_HEAP_USED])
                            ? MIN(now[GAUGE_HEAP_USED], vitals->heap_max)
                            : reader->latest.heap_used;
    vitals->heap_after_collection = use_after_collection(reader, vitals);
    if (reader->target->can.run)
        process_vitals_read(reader, vitals);
    else if (is_measured(now[GAUGE_SAMPLED_UPTIME]))
        vitals->uptime_us = now[GAUGE_SAMPLED_UPTIME] / 1000;
    follow_safepoint(reader, before.of, vitals);
    vitals->pause_us = pause_time(reader, before.of, vitals);
    vitals->stall_us = polled_time(reader, vitals, reader->latest.stall_us,
                                   before.of[GAUGE_STALLED_THREADS], now[GAUGE_STALLED_THREADS]);
    reader->latest = *vitals;
    return true;
}

static double share_of_processors(const struct vitals *earlier, const struct vitals *later,
                                  uint64_t cpu_us) {
    uint64_t time = growth_of(earlier->time_us, later->time_us);
    return is_measured(time) && is_measured(later->allowed_millicpus)
               ? share_of(cpu_us, time * later->allowed_millicpus / 1000)
               : -1;
}

double vitals_cpu_share(const struct vitals *earlier, const struct vitals *later) {
    return share_of_processors(earlier, later, growth_of(earlier->cpu_us, later->cpu_us));
}

double vitals_gc_share(const struct vitals *earlier, const struct vitals *later) {
    uint64_t pauses = growth_of(earlier->pause_us, later->pause_us);
    uint64_t stalls = or_zero(growth_of(earlier->stall_us, later->stall_us));
    double lost = share_of(is_measured(pauses) ? pauses + stalls : pauses,
                           growth_of(earlier->time_us, later->time_us));
    double working = share_of_processors(
        earlier, later, growth_of(earlier->collector_cpu_us, later->collector_cpu_us));
    return MAX(lost, working);
}

double vitals_heap_share(const struct vitals *vitals) {
    return share_of(is_measured(vitals->heap_after_collection) ? vitals->heap_after_collection
                                                               : vitals->heap_used,
                    vitals->heap_max);
}

#include "commands/incident/watch_measures.h"

#include "base/quantity.h"

#define CPU_WINDOW_US 1000000
#define GC_WINDOW_US 5000000
#define LEAST_GAP_US 100000 /* between the vitals that are kept, so that they span both */

const struct measure_info MEASURES[MEASURE_COUNT] = {
    [MEASURE_BLOCKED] = {"blocked", "blocked", "blocked", UNIT_COUNT, false,
                         "waiting for a monitor or a lock"},
    [MEASURE_THREADS] = {"threads", "threads", "threads", UNIT_COUNT, false,
                         "threads in the process"},
    [MEASURE_CPU] = {"cpu", "cpu_percent", "cpu", UNIT_PERCENT, true,
                     "of the processors that it may use, over a second"},
    [MEASURE_CORES] = {"cpu", "cpu_cores", "cores", UNIT_CORES, true, "cores, over a second"},
    [MEASURE_GC] = {"gc", "gc_percent", "gc", UNIT_PERCENT, true,
                    "of the last five seconds went to the collector"},
    [MEASURE_HEAP] = {"heap", "heap_percent", "heap", UNIT_PERCENT, true, "of the heap's maximum"},
    [MEASURE_HEAP_USED] = {"heap", "heap_bytes", "heap size", UNIT_BYTES, true, "in the heap"},
    [MEASURE_RSS] = {"rss", "rss", "rss", UNIT_BYTES, true, "resident"},
    [MEASURE_SAFEPOINT] = {"safepoint", "safepoint_us", "safepoint", UNIT_MICROSECONDS, false,
                           "in one safepoint so far"},
    [MEASURE_DEADLOCK] = {"deadlock", NULL, NULL, UNIT_NONE, false, NULL},
};

static double figure_of(uint64_t vital) {
    return is_measured(vital) ? (double)vital : UNMEASURED;
}

static double scaled(double share, double whole) {
    return share < 0 || whole < 0 ? UNMEASURED : share * whole;
}

/* The latest that is at least that old, or NULL. */
static const struct vitals *vitals_before(const struct history *history, const struct vitals *now,
                                          uint64_t age_us) {
    for (uint64_t back = 1; back <= MIN(history->vitals_count, KEPT_VITALS); back++) {
        const struct vitals *earlier =
            &history->vitals[(history->vitals_count - back) % KEPT_VITALS];
        if (now->time_us - earlier->time_us >= age_us)
            return earlier;
    }
    return NULL;
}

/* A second keeps the peaks of what is brief, and the last value of the rest. */
static void add_to_second(struct history *history) {
    struct reading row = history->now;
    const struct reading *last =
        &history->seconds[(history->second_count - 1) % COUNT_OF(history->seconds)];
    bool is_same_second = history->second_count && last->time.tv_sec == row.time.tv_sec;
    for (enum measure measure = 0; is_same_second && measure < MEASURE_COUNT; measure++)
        if (!MEASURES[measure].is_trend)
            row.of[measure] = MAX(row.of[measure], last->of[measure]);
    history->second_count += !is_same_second;
    history->seconds[(history->second_count - 1) % COUNT_OF(history->seconds)] = row;
}

void history_add(struct history *history, const struct vitals *vitals, double blocked,
                 bool is_deadlocked) {
    const struct vitals *for_cpu = vitals_before(history, vitals, CPU_WINDOW_US);
    const struct vitals *for_gc = vitals_before(history, vitals, GC_WINDOW_US);
    double cpu = for_cpu ? vitals_cpu_share(for_cpu, vitals) : UNMEASURED;
    double heap = vitals_heap_share(vitals);
    history->now = (struct reading){
        .of = {
            [MEASURE_BLOCKED] = blocked,
            [MEASURE_THREADS] = figure_of(vitals->threads),
            [MEASURE_CPU] = scaled(cpu, 100),
            [MEASURE_CORES] = scaled(cpu, figure_of(vitals->allowed_millicpus) / 1000),
            [MEASURE_GC] = for_gc ? scaled(vitals_gc_share(for_gc, vitals), 100) : UNMEASURED,
            [MEASURE_HEAP] = scaled(heap, 100),
            [MEASURE_HEAP_USED] = scaled(heap, figure_of(vitals->heap_max)),
            [MEASURE_RSS] = figure_of(vitals->resident),
            [MEASURE_SAFEPOINT] = figure_of(vitals->safepoint_us),
            [MEASURE_DEADLOCK] = is_deadlocked,
        }};
    clock_gettime(CLOCK_REALTIME, &history->now.time);
    add_to_second(history);
    const struct vitals *latest = vitals_before(history, vitals, 0);
    if (!latest || vitals->time_us - latest->time_us >= LEAST_GAP_US)
        history->vitals[history->vitals_count++ % KEPT_VITALS] = *vitals;
}

struct measure_text spell_measure(enum measure measure, double value) {
    enum unit unit = MEASURES[measure].unit;
    struct measure_text spelling = {"-"};
    if (value < 0)
        return spelling;
    if (unit == UNIT_COUNT || unit == UNIT_BYTES)
        (void)snprintf(spelling.text, sizeof spelling.text, "%s",
                       (unit == UNIT_BYTES ? spell_size : spell_count)((uint64_t)value).text);
    else if (unit == UNIT_MICROSECONDS)
        (void)snprintf(spelling.text, sizeof spelling.text, "%.0f ms", value / 1000);
    else
        (void)snprintf(spelling.text, sizeof spelling.text,
                       unit == UNIT_PERCENT ? "%.1f%%" : "%.2f", value);
    return spelling;
}

struct measure_text spell_utc(struct timespec time) {
    struct measure_text spelling = {""};
    struct tm parts;
    size_t length = gmtime_r(&time.tv_sec, &parts)
                        ? strftime(spelling.text, sizeof spelling.text, "%FT%T", &parts)
                        : 0;
    (void)snprintf(spelling.text + length, sizeof spelling.text - length, ".%03ldZ",
                   time.tv_nsec / 1000000);
    return spelling;
}

static const struct reading *second_at(const struct history *history, uint64_t number) {
    return &history->seconds[number % COUNT_OF(history->seconds)];
}

/* Reports take time, during which there are no readings. */
static uint64_t first_second(const struct history *history, unsigned seconds) {
    uint64_t first = history->second_count - MIN(history->second_count, COUNT_OF(history->seconds));
    while (first < history->second_count &&
           second_at(history, first)->time.tv_sec + seconds < history->now.time.tv_sec)
        first++;
    return first;
}

void write_measure_history(struct writer *out, const struct history *history, unsigned seconds) {
    write_literal(out, "  UTC     ");
    for (enum measure measure = 0; MEASURES[measure].heading; measure++)
        write_format(out, " %9s", MEASURES[measure].heading);
    write_literal(out, "\n");
    for (uint64_t i = first_second(history, seconds); i < history->second_count; i++) {
        const struct reading *row = second_at(history, i);
        write_format(out, "  %.8s", spell_utc(row->time).text + strlen("YYYY-MM-DDT"));
        for (enum measure measure = 0; MEASURES[measure].heading; measure++)
            write_format(out, " %9s", spell_measure(measure, row->of[measure]).text);
        write_literal(out, "\n");
    }
}

void json_measure(yajl_gen json, const char *key, enum measure measure, double value) {
    enum unit unit = MEASURES[measure].unit;
    if (value < 0 || unit == UNIT_NONE)
        return;
    if (unit == UNIT_PERCENT || unit == UNIT_CORES)
        json_real(json, key, value);
    else
        json_unsigned(json, key, (uint64_t)value);
}

void json_history(yajl_gen json, const struct history *history) {
    JSON_ARRAY (json, "measures") {
        for (uint64_t i = first_second(history, REMEMBERED_SECONDS); i < history->second_count;
             i++) {
            const struct reading *row = second_at(history, i);
            JSON_OBJECT (json, NULL) {
                json_string(json, "time", spell_utc(row->time).text);
                for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
                    json_measure(json, MEASURES[measure].key, measure, row->of[measure]);
            }
        }
    }
}

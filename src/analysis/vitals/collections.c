/* The latest collections, from the VM's logs and the readings of the interval. */
#include "analysis/vitals/checkup.h"
#include "base/text.h"

#define MOST_COLLECTIONS 256
#define LEAST_FOR_A_SHARE 2 /* after the one from whose end the time counts */
#define RECENT_SECONDS 10

struct collection {
    double began, ended;
    uint64_t before, after; /* `after` is unknown while it is under way */
    bool is_full;
};

enum collection_cause cause_named(const char *text) {
    static const struct {
        const char *part;
        enum collection_cause cause;
    } PARTS[] = {{"System.gc", CAUSE_REQUEST},    {"Diagnostic Command", CAUSE_REQUEST},
                 {"Jvmti", CAUSE_REQUEST},        {"Inspection", CAUSE_REQUEST},
                 {"Heap Dump", CAUSE_REQUEST},    {"Metadata", CAUSE_METASPACE},
                 {"Last ditch", CAUSE_METASPACE}, {"Humongous", CAUSE_HUMONGOUS},
                 {"CodeCache", CAUSE_CODE_CACHE}, {"SystemGC", CAUSE_REQUEST},
                 {"CollectFull", CAUSE_REQUEST},  {"GCCollect", CAUSE_REQUEST}};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        if (strstr(text, PARTS[i].part))
            return PARTS[i].cause;
    return CAUSE_ALLOCATION;
}

/* Some collectors count a collection before they log its start, and others after. */
static size_t pair_events(const struct moment *moment, double now, struct collection *list) {
    const struct recent_event *began = NULL;
    uint64_t fulls = VITAL_UNKNOWN;
    size_t count = 0;
    for (size_t i = 0; i < moment->events.count && count + 1 < MOST_COLLECTIONS; i++) {
        const struct recent_event *event = &moment->events.items[i];
        if (event->kind == EVENT_COLLECTION_BEGAN) {
            began = event;
            fulls = MIN(fulls, event->full_collections);
        } else if (event->kind == EVENT_COLLECTION_ENDED) {
            if (began)
                list[count++] =
                    (struct collection){began->time, event->time, began->heap_used,
                                        event->heap_used, event->full_collections > fulls};
            fulls = event->full_collections;
            began = NULL;
        }
    }
    if (began && moment->vitals.is_collecting)
        list[count++] = (struct collection){began->time, now, began->heap_used, VITAL_UNKNOWN,
                                            or_zero(moment->vitals.full_collections) > fulls};
    return count;
}

/* The first of the latest run of collections that took the greatest share of the time. */
static size_t densest_run(const struct collection *list, size_t count, double now,
                          struct recent_collections *recent) {
    size_t first = 0;
    double paused = 0;
    for (size_t i = count; i-- > 1;) {
        double span = now - list[i - 1].ended;
        paused += list[i].ended - list[i].began;
        if (count - i >= LEAST_FOR_A_SHARE && span > 0 && MIN(paused / span, 1) > recent->share) {
            recent->share = MIN(paused / span, 1);
            recent->span = span;
            first = i - 1;
        }
    }
    return first;
}

static void sum_up(const struct collection *list, size_t count, bool has_pauses,
                   struct recent_collections *recent) {
    size_t counted = 0;
    recent->count = count;
    for (size_t i = 0; has_pauses && i < count; i++) {
        recent->full_count += list[i].is_full;
        recent->longest = MAX(recent->longest, list[i].ended - list[i].began);
    }
    bool has_full_result = false;
    for (size_t i = 0; has_pauses && i < count; i++)
        has_full_result |= list[i].is_full && is_measured(list[i].after);
    for (const struct collection *each = list; each < list + count; each++) {
        if (!is_measured(each->after) || (has_full_result && !each->is_full))
            continue;
        recent->first_after = counted++ ? recent->first_after : each->after;
        recent->least_after = MIN(recent->least_after, each->after);
        recent->last_after = each->after;
        recent->mean_freed += growth_of(each->after, each->before);
    }
    recent->mean_freed = counted ? recent->mean_freed / counted : VITAL_UNKNOWN;
}

/* By the time that each cause has cost, or else by the number of the VM's operations. */
static void find_cause(const struct checkup *checkup, double since,
                       struct recent_collections *recent) {
    const struct moment *last = &checkup->last;
    uint64_t counts[CAUSE_COUNT] = {0}, total_cost = 0;
    const char *names[CAUSE_COUNT] = {0};
    for (size_t i = 0; i < last->events.count; i++) {
        const struct recent_event *event = &last->events.items[i];
        if (event->kind != EVENT_OPERATION || event->time < since)
            continue;
        enum collection_cause cause = cause_named(event->text);
        counts[cause]++;
        names[cause] = event->text;
        recent->degenerated += starts_with(event->text, "Shenandoah") &&
                               (strstr(event->text, "Degenerated") || strstr(event->text, "Full"));
    }
    for (size_t i = 0; i < CAUSE_COUNT; i++)
        total_cost += checkup->polled.cost_us[i];
    const uint64_t *weights = total_cost ? checkup->polled.cost_us : counts;
    for (enum collection_cause cause = 0; cause < CAUSE_COUNT; cause++)
        recent->cause = weights[cause] > weights[recent->cause] ? cause : recent->cause;
    const char *name = total_cost ? checkup->polled.cause_names[recent->cause] : last->gauges.cause;
    if (!total_cost && !names[recent->cause])
        recent->cause = cause_named(name);
    if (!*name || cause_named(name) != recent->cause)
        name = names[recent->cause];
    recent->cause_name = name ? text_from_utf8(checkup->arena, name, strlen(name)) : NULL;
}

struct recent_collections recent_collections_of(const struct checkup *checkup) {
    struct recent_collections recent = {.share = -1,
                                        .span = -1,
                                        .first_after = VITAL_UNKNOWN,
                                        .least_after = VITAL_UNKNOWN,
                                        .last_after = VITAL_UNKNOWN};
    struct collection list[MOST_COLLECTIONS];
    double now = time_of_moment(&checkup->last);
    uint64_t interval_us = checkup->health->interval_us;
    double since = now - (interval_us ? (double)interval_us / 1e6 : RECENT_SECONDS);
    size_t count = pair_events(&checkup->last, now, list), first = count;
    bool has_pauses = !is_concurrent(checkup->heap);
    while (first && list[first - 1].ended >= since)
        first--;
    if (has_pauses && (!checkup->health->interval_us || count - first <= LEAST_FOR_A_SHARE))
        first = densest_run(list, count, now, &recent);
    if (first < count) {
        const struct collection *latest = &list[count - 1];
        recent.idle = now - latest->ended;
        recent.under_way = has_pauses && !is_measured(latest->after) ? now - latest->began : 0;
        since = MIN(since, list[first].began - 1e-3);
    }
    sum_up(list + first, count - first, has_pauses, &recent);
    if (checkup->heap == HEAP_SHENANDOAH)
        recent.least_after = recent.last_after = checkup->last.vitals.heap_after_collection;
    find_cause(checkup, since, &recent);
    return recent;
}

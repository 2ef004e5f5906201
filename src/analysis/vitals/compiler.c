/* A full code cache, and storms of deoptimisation. */
#include "analysis/vitals/checkup.h"

#define NEARLY_FULL 0.8
#define MANY_SWEPT_METHODS 100
#define MANY_COLLECTIONS 4
#define FRESH_SECONDS 0.25
#define STORM_RATE 1000 /* traps a second */
#define SUSPECT_RATE 20

static void check_code_cache(struct checkup *checkup) {
    const struct allowance *cache = &checkup->health->code_cache;
    const struct polled *polled = &checkup->polled;
    const uint64_t *gauges = checkup->last.gauges.of;
    if (!is_measured(cache->used) || !is_measured(cache->limit)) {
        checklist_skip(checkup->checklist, "code cache", "the VM's record of it cannot be read");
        return;
    }
    checklist_tick(checkup->checklist, "code cache");
    uint64_t times_full = or_zero(gauges[GAUGE_CODE_FULL_COUNT]),
             state = gauges[GAUGE_COMPILER_STATE];
    uint64_t swept = gauge_growth(checkup, GAUGE_SWEPT_METHODS);
    bool is_tight = share_of(MAX(cache->used, polled->most_code_used), cache->limit) >= NEARLY_FULL;
    bool is_off = (times_full || is_tight) &&
                  (polled->readings ? 2 * polled->with_compiler_off > polled->readings
                                    : is_measured(state) && state != COMPILER_RUNS);
    bool fills_again = gauge_growth(checkup, GAUGE_CODE_FULL_COUNT);
    bool is_flushing = polled->code_cache_collections >= MANY_COLLECTIONS ||
                       ((is_tight || times_full) &&
                        (swept >= MANY_SWEPT_METHODS || polled->code_cache_collections));
    if (!times_full && !is_off && !is_flushing)
        return;
    /* The analysis of memory only sees how much it holds, which our finding says too. */
    struct finding *of_size = finding_of_limit(checkup->findings, LIMIT_CODE_CACHE);
    if (of_size)
        finding_remove(of_size);
    struct finding *finding = finding_add(checkup->findings, FINDING_LIMIT,
                                          is_off || fills_again     ? SEVERITY_PROBLEM
                                          : is_flushing || is_tight ? SEVERITY_SUSPECT
                                                                    : SEVERITY_NOTE,
                                          "the code cache %s",
                                          is_off ? "is full, and compilation is switched off"
                                          : fills_again || is_flushing
                                              ? "keeps filling up, so compiled code is thrown away"
                                              : "has been full");
    finding_add_evidence(finding, "it holds %s of %s", spell_size(cache->used).text,
                         spell_size(cache->limit).text);
    if (times_full)
        finding_add_evidence(finding, "the VM has found it full %s %s",
                             spell_count(times_full).text, plural(times_full, "time", "times"));
    if (swept)
        finding_add_evidence(finding, "%s compiled methods were flushed in %s",
                             spell_count(swept).text,
                             spell_duration(checkup->health->interval_us).text);
    if (polled->code_cache_collections)
        finding_add_evidence(finding, "it set off %s of the collections in %s",
                             spell_count(polled->code_cache_collections).text,
                             spell_duration(checkup->health->interval_us).text);
    finding->next = "Raise -XX:ReservedCodeCacheSize. Code that cannot be compiled is interpreted, "
                    "which is many times slower.";
}

struct storm {
    const char *site; /* NULL if there is none */
    double rate;
};

/* Whether most of the logged traps are at one site, and the last has only just happened. */
static struct storm storm_at(const struct moment *moment) {
    const struct recent_event *events = moment->events.items;
    struct storm storm = {0};
    size_t traps = 0, most = 1;
    for (size_t i = 0; i < moment->events.count; i++) {
        if (events[i].kind != EVENT_TRAP)
            continue;
        size_t count = 0, last = i;
        for (size_t j = i; j < moment->events.count; j++)
            if (events[j].kind == EVENT_TRAP && strcmp(events[j].text, events[i].text) == 0)
                count++, last = j;
        traps++;
        if (count > most && time_of_moment(moment) - events[last].time < FRESH_SECONDS) {
            most = count;
            storm =
                (struct storm){events[i].text,
                               (double)(count - 1) / MAX(events[last].time - events[i].time, 1e-6)};
        }
    }
    return 2 * most >= traps ? storm : (struct storm){0};
}

/* In warming up, a trap discards its code, and so happens once in each thread that is in there. */
static void check_deoptimisation(struct checkup *checkup) {
    if (!checkup->health->interval_us || !checkup->last.has_events) {
        checklist_skip(checkup->checklist, "deoptimisation", "%s",
                       checkup->last.has_events ? "only a running JVM shows whether it goes on"
                                                : "the VM's event logs are not there");
        return;
    }
    checklist_tick(checkup->checklist, "deoptimisation");
    struct storm first = storm_at(&checkup->first), last = storm_at(&checkup->last);
    double rate = MIN(first.rate, last.rate);
    if (!first.site || !last.site || strcmp(first.site, last.site) != 0 || rate < SUSPECT_RATE)
        return;
    struct finding *finding = finding_add(
        checkup->findings, FINDING_HOT_THREAD,
        rate >= STORM_RATE ? SEVERITY_PROBLEM : SEVERITY_SUSPECT,
        "a storm of deoptimisation: compiled code keeps falling back to the interpreter in %s",
        last.site);
    finding_add_evidence(
        finding,
        "that trap filled the VM's log at two looks %s apart, at a rate of about %s a second",
        spell_duration(checkup->health->interval_us).text, spell_count((uint64_t)rate).text);
    finding->next =
        arena_printf(checkup->arena,
                     "Run %s to see the traps. A restart, or -XX:CompileCommand=exclude "
                     "for that method, ends the storm.",
                     command_for(checkup, "events --log deopt"));
}

void check_compiler(struct checkup *checkup) {
    check_code_cache(checkup);
    check_deoptimisation(checkup);
}

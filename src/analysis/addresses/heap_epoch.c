#include "analysis/addresses/heap_epoch.h"

#include "hotspot/gc/heap_state.h"
#include "hotspot/gc/zgc_pointers.h"
#include "hotspot/perf_counters.h"
#include "session/request.h"

struct collector_counters {
    uint64_t invocations;
    enum heap_motion motion;
};

/* GCCauseSetter and ShenandoahGCSession keep sun.gc.cause set for the whole of a cycle. */
static struct collector_counters read_counters(struct view *view) {
    struct collector_counters found = {0};
    struct perf_counters counters;
    struct error error;
    bool is_whole = perf_counters_read(view, &counters, &error);
    for (size_t i = 0; is_whole && i < counters.list.count; i++) {
        const struct perf_counter *counter = &counters.list.items[i];
        const char *name = counter->name ?: "";
        if (starts_with(name, "sun.gc.collector.") && ends_with(name, ".invocations"))
            found.invocations += (uint64_t)counter->number;
        else if (counter->text && strcmp(name, "sun.gc.cause") == 0)
            found.motion = strcmp(counter->text, "No GC") == 0 ? MOTION_NONE : MOTION_UNDER_WAY;
    }
    free(counters.list.items);
    return found;
}

/* The forwarding tables are huge and sparse, so the mappings say which parts of them to read. */
static enum heap_motion zgc_motion(struct view *view) {
    struct target *target = view->memory.target;
    struct error error;
    if (!target->operations->update_mappings(target, &error))
        return MOTION_UNKNOWN;
    struct range zgc_view = zgc_good_view(view);
    for (size_t i = 0; i < target->mappings.count; i++) {
        const struct mapping *mapping = &target->mappings.items[i];
        for (uint64_t at = MAX(mapping->range.begin, zgc_view.begin);
             mapping->readable && at < MIN(mapping->range.end, zgc_view.end); at += ZGC_GRANULE)
            if (zgc_is_relocating(view, at))
                return MOTION_UNDER_WAY;
    }
    return MOTION_NONE;
}

static enum heap_motion concurrent_motion(struct view *view) {
    if (uses_zgc(view) && view->layout->zgc.forwarding_users.size)
        return zgc_motion(view);
    /* Where two generations' cycles overlap, one clears the cause of the other. */
    return view->layout->collector == COLLECTOR_GENERATIONAL_Z ? MOTION_UNKNOWN
                                                               : read_counters(view).motion;
}

/* The counts come first: a move that begins after they were read will change them. */
struct heap_epoch heap_epoch_now(struct debuggee *debuggee, struct heap_epoch last) {
    AUTO_VIEW struct view now;
    struct view *view = &now;
    struct heap_activity activity;
    view_open(view, &debuggee->jvm, NULL);
    struct heap_epoch epoch = {.pauses = read_counters(view).invocations};
    if (!heap_activity_now(view, &activity))
        return epoch;
    epoch.collections = activity.collections;
    epoch.motion = MOTION_NONE;
    if (view->layout->collector != COLLECTOR_STOPPING && !objects_stayed(last, epoch))
        epoch.motion = concurrent_motion(view);
    if (activity.collecting && epoch.motion == MOTION_NONE)
        epoch.motion = MOTION_UNDER_WAY;
    return epoch;
}

struct range heap_address_space(struct debuggee *debuggee) {
    AUTO_VIEW struct view view;
    view_open(&view, &debuggee->jvm, NULL);
    return uses_zgc(&view) ? zgc_all_views(&view) : heap_reserved(&view);
}

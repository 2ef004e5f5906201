#include "inspect/heap_epoch.h"

#include "hotspot/heap_state.h"
#include "hotspot/perf_counters.h"
#include "hotspot/zgc.h"
#include "stack/request.h"

struct collector_counters {
    uint64_t invocations;
    enum heap_motion motion;
};

/* GCCauseSetter and ShenandoahGCSession keep sun.gc.cause set for the whole of a cycle. */
static struct collector_counters read_counters(struct jvm *jvm) {
    struct collector_counters found = {0};
    struct perf_counters counters;
    struct error error;
    bool is_whole = perf_counters_read(jvm, &counters, &error);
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
static enum heap_motion zgc_motion(struct jvm *jvm) {
    struct target *target = jvm->memory.target;
    struct error error;
    if (!target->operations->update_mappings(target, &error))
        return MOTION_UNKNOWN;
    struct range view = zgc_good_view(jvm);
    for (size_t i = 0; i < target->mappings.count; i++) {
        const struct mapping *mapping = &target->mappings.items[i];
        for (uint64_t at = MAX(mapping->range.begin, view.begin);
             mapping->readable && at < MIN(mapping->range.end, view.end); at += ZGC_GRANULE)
            if (zgc_is_relocating(jvm, at))
                return MOTION_UNDER_WAY;
    }
    return MOTION_NONE;
}

static enum heap_motion concurrent_motion(struct jvm *jvm) {
    if (uses_zgc(jvm) && jvm->layout.zgc.forwarding_users.size)
        return zgc_motion(jvm);
    /* Where two generations' cycles overlap, one clears the cause of the other. */
    return jvm->layout.collector == COLLECTOR_GENERATIONAL_Z ? MOTION_UNKNOWN
                                                             : read_counters(jvm).motion;
}

/* The counts come first: a move that begins after they were read will change them. */
struct heap_epoch heap_epoch_now(struct debuggee *debuggee, struct heap_epoch last) {
    struct jvm *jvm = &debuggee->jvm;
    struct heap_activity activity;
    memory_forget(&jvm->memory);
    struct heap_epoch epoch = {.pauses = read_counters(jvm).invocations};
    if (!heap_activity_now(jvm, &activity))
        return epoch;
    epoch.collections = activity.collections;
    epoch.motion = MOTION_NONE;
    if (jvm->layout.collector != COLLECTOR_STOPPING && !objects_stayed(last, epoch))
        epoch.motion = concurrent_motion(jvm);
    if (activity.collecting && epoch.motion == MOTION_NONE)
        epoch.motion = MOTION_UNDER_WAY;
    return epoch;
}

struct range heap_address_space(struct debuggee *debuggee) {
    return uses_zgc(&debuggee->jvm) ? zgc_all_views(&debuggee->jvm) : heap_reserved(&debuggee->jvm);
}

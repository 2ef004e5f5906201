/* One moment of a JVM, from the JVM itself or as a snapshot has kept it. */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>

#include "analysis/vitals/checkup.h"
#include "base/text.h"
#include "session/request.h"

#define MOST_RECORDS 250

/* The order of a snapshot's figures, after the kind of heap. Add new ones at the end. */
#define VITAL(name) offsetof(struct moment, vitals.name)
#define GAUGE(name) offsetof(struct moment, gauges.of[name])
static const size_t SAVED_FIGURES[] = {
    VITAL(uptime_us),
    VITAL(cpu_us),
    VITAL(allowed_millicpus),
    VITAL(resident),
    VITAL(threads),
    VITAL(heap_used),
    VITAL(heap_max),
    VITAL(heap_after_collection),
    VITAL(collections),
    VITAL(full_collections),
    VITAL(pause_us),
    VITAL(collector_cpu_us),
    GAUGE(GAUGE_PAUSE_TIME),
    GAUGE(GAUGE_SAFEPOINT_TIME),
    GAUGE(GAUGE_STALLED_THREADS),
    GAUGE(GAUGE_CODE_USED),
    GAUGE(GAUGE_CODE_MAX),
    GAUGE(GAUGE_CODE_FULL_COUNT),
    GAUGE(GAUGE_COMPILER_STATE),
    GAUGE(GAUGE_OUT_OF_MEMORY_ERRORS),
    offsetof(struct moment, user_threads),
    offsetof(struct moment, max_map_count),
};

static uint64_t *figure_of(struct moment *moment, size_t index) {
    return (uint64_t *)(void *)((char *)moment + SAVED_FIGURES[index]);
}

/* Of the processes that we can see. RLIMIT_NPROC does not bind root. */
static uint64_t threads_of_user(int process) {
    struct stat own, other;
    DIR *all = fstatat(process, "task", &own, 0) == 0 && own.st_uid ? opendir("/proc") : NULL;
    if (!all)
        return VITAL_UNKNOWN;
    uint64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(all));) {
        char path[sizeof entry->d_name + sizeof "/task"];
        (void)snprintf(path, sizeof path, "%s/task", entry->d_name);
        if (isdigit((unsigned char)*path) && fstatat(dirfd(all), path, &other, 0) == 0 &&
            other.st_uid == own.st_uid)
            count += other.st_nlink - 2;
    }
    closedir(all);
    return count;
}

bool moment_read(struct vitals_reader *reader, struct arena *arena, struct moment *moment) {
    struct moment read = {.is_of_running_jvm = reader->target->can.run,
                          .user_threads = VITAL_UNKNOWN,
                          .max_map_count = VITAL_UNKNOWN};
    for (enum event_source source = 0; source < SOURCE_COUNT; source++)
        read.has_events |=
            recent_events_read(&reader->events, source, MOST_RECORDS, arena, &read.events);
    if (!vitals_read(reader, &read.vitals))
        return false;
    read.gauges = reader->values;
    if (read.is_of_running_jvm) {
        read.user_threads = threads_of_user(reader->process);
        read.max_map_count = procfs_mapping_limit() ?: VITAL_UNKNOWN;
    } else {
        read.vitals.threads = reader->target->threads.count ?: VITAL_UNKNOWN;
    }
    *moment = read;
    return true;
}

double time_of_moment(const struct moment *moment) {
    double time = (double)or_zero(moment->vitals.uptime_us) / 1e6;
    for (size_t i = 0; i < moment->events.count; i++)
        time = MAX(time, moment->events.items[i].time);
    return time;
}

bool moment_of_snapshot(const struct snapshot *snapshot, struct arena *arena, struct moment *moment,
                        enum heap_kind *heap) {
    const SavedHealth *saved = snapshot->saved->health;
    *moment = (struct moment){unknown_vitals(), .user_threads = VITAL_UNKNOWN,
                              .max_map_count = VITAL_UNKNOWN};
    memset(moment->gauges.of, UINT8_MAX, sizeof moment->gauges.of);
    if (!saved || !saved->n_figures || saved->figures[0] > HEAP_EPSILON)
        return false;
    *heap = (enum heap_kind)saved->figures[0];
    for (size_t i = 0; i < MIN(COUNT_OF(SAVED_FIGURES), saved->n_figures - 1); i++)
        *figure_of(moment, i) = saved->figures[i + 1];
    (void)snprintf(moment->gauges.cause, CAUSE_SIZE, "%s", saved->cause ?: "");
    moment->has_events = saved->has_events;
    moment->vitals.is_collecting = saved->is_collecting;
    moment->is_of_running_jvm = saved->is_of_running_jvm;
    for (size_t i = 0; i < MIN(saved->n_events, (size_t)SOURCE_COUNT * MOST_RECORDS); i++) {
        const SavedEvent *from = saved->events[i];
        struct recent_event event = {(enum event_kind)from->kind, from->time, from->heap_used,
                                     from->full_collections,
                                     text_of_saved(arena, from->text) ?: ""};
        if (from->kind < EVENT_KIND_COUNT && isfinite(from->time))
            moment->has_events &= ARENA_APPEND(arena, &moment->events, event);
    }
    return true;
}

static bool save_moment(struct snapshot *snapshot, struct moment *moment, enum heap_kind heap) {
    SavedHealth *saved = saved_message(snapshot, &saved_health__descriptor);
    if (!saved || !SAVED_APPEND(snapshot, saved, figures, heap))
        return false;
    for (size_t i = 0; i < COUNT_OF(SAVED_FIGURES); i++)
        if (!SAVED_APPEND(snapshot, saved, figures, *figure_of(moment, i)))
            return false;
    for (size_t i = 0; i < moment->events.count; i++) {
        const struct recent_event *event = &moment->events.items[i];
        SavedEvent *to = SAVED_ADD(snapshot, saved, events, saved_event);
        if (!to)
            return false;
        to->kind = event->kind;
        to->time = event->time;
        to->heap_used = event->heap_used;
        to->full_collections = event->full_collections;
        to->text = saved_text(snapshot, event->text);
    }
    const char *cause = moment->gauges.cause;
    saved->cause = saved_text(snapshot, text_from_utf8(&snapshot->arena, cause, strlen(cause)));
    saved->has_events = moment->has_events;
    saved->is_collecting = moment->vitals.is_collecting;
    saved->is_of_running_jvm = moment->is_of_running_jvm;
    snapshot->saved->health = saved;
    return true;
}

bool save_health(struct snapshot *snapshot, struct debuggee *source) {
    struct moment moment;
    struct error ignored;
    enum heap_kind heap;
    const struct snapshot *earlier = source->target->snapshot;
    if (earlier)
        return !moment_of_snapshot(earlier, &snapshot->arena, &moment, &heap) ||
               save_moment(snapshot, &moment, heap);
    struct vitals_reader *reader = vitals_open(source, &ignored);
    bool succeeded = reader && (!moment_read(reader, &snapshot->arena, &moment) ||
                                save_moment(snapshot, &moment, reader->heap));
    vitals_close(reader);
    return succeeded;
}

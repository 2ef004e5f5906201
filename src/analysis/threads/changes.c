#include "analysis/threads/changes.h"

#include "analysis/threads/code_origin.h"
#include "analysis/threads/narrowing.h"

/* Less than either of these may come of timers, or of being stopped for the dumps. */
#define LEAST_BUSY_NS 2000000
#define LEAST_BUSY_PERCENT 1

static uint64_t mix(uint64_t hash, uint64_t value) {
    return (hash ^ hash >> 32 ^ value) * 0x9e3779b97f4a7c15;
}

/* A thread that waits may still go round a loop in the JVM or the C library. */
static bool shows_progress(const struct site *site) {
    return site->method || (site->kind == FRAME_NATIVE && !is_system_library(site->module) &&
                            !starts_with(site->module ?: "", "libjvm."));
}

static uint64_t hash_site(const struct site *site, struct address_map *known) {
    const uint64_t *found = address_map_get(known, (uintptr_t)site);
    if (found)
        return *found;
    uint64_t hash = 0;
    if (shows_progress(site)) {
        hash = mix(1, site->method ? (uint64_t)site->line : site->module_offset);
        for (const char *next = site->name ?: ""; *next; next++)
            hash = mix(hash, (uint8_t)*next);
    }
    address_map_put(known, (uintptr_t)site, arena_copy(&known->arena, &hash, sizeof hash));
    return hash;
}

static uint64_t hash_stack(const struct thread_stack *thread, struct address_map *known) {
    const struct java_thread *java = acting_thread(thread);
    uint64_t hash = java ? mix((uint64_t)java->java_id, java->state) : 0;
    for (size_t i = 0; i < thread->frame_count; i++) {
        uint64_t site = hash_site(thread->frames[i].site, known);
        hash = site ? mix(hash, site) : hash;
    }
    return hash;
}

static bool note_place(struct thread_history *history, const struct site *site,
                       struct arena *arena) {
    int line = site->method && site->method->is_native ? 0 : site->line;
    struct thread_place_count *places = history->places.items;
    for (size_t i = 0; i < history->places.count; i++) {
        if (strcmp(places[i].site.name, site->name) != 0)
            continue;
        struct thread_place_count place = places[i];
        place.site.line = place.site.line == line ? line : 0;
        place.dumps++;
        for (; i && places[i - 1].dumps < place.dumps; i--)
            places[i] = places[i - 1];
        places[i] = place;
        return true;
    }
    if (history->places.count == MOST_PLACES)
        return true;
    struct thread_place_count place = {{.name = arena_string(arena, site->name),
                                        .file = site->file ? arena_string(arena, site->file) : NULL,
                                        .line = line},
                                       1};
    return ARENA_APPEND(arena, &history->places, place);
}

/* The kernel may give the id of a thread that has ended to another, whose time is then less. */
static struct thread_history *history_of(struct changes *changes, const struct thread_stack *thread,
                                         bool has_all) {
    uint64_t key = thread->nid ? (uint64_t)thread->nid : ~(uint64_t)thread->java->java_id;
    struct thread_history *history = address_map_get(&changes->by_id, key);
    if (history && (!thread->cpu_ns || thread->cpu_ns >= history->last_cpu_ns))
        return history;
    bool is_new = has_all && changes->dumps > 1;
    history = arena_copy(&changes->arena,
                         &(struct thread_history){.nid = thread->nid, .knows_cpu = is_new},
                         sizeof *history);
    return address_map_put(&changes->by_id, key, history) &&
                   ARENA_APPEND(&changes->arena, &changes->threads, history)
               ? history
               : NULL;
}

static bool note_thread(struct thread_history *history, const struct thread_stack *thread,
                        uint64_t stack_hash, bool is_idle, struct arena *arena) {
    const struct java_thread *java = thread->java;
    const struct site *site = is_idle ? NULL : telling_site(thread);
    if (!history->name || strcmp(history->name, thread->name ?: "") != 0)
        history->name = arena_string(arena, thread->name ?: "");
    history->java_id = java ? java->java_id : 0;
    if (!history->dumps++) {
        history->stack_hash = stack_hash;
        history->entry_bci = site ? monitor_entry_bci(thread, site) : -1;
        history->state = java ? acting_thread(thread)->state : 0;
        history->carried = java && java->mounted ? arena_string(arena, acting_name(thread)) : NULL;
    }
    history->has_moved |= stack_hash != history->stack_hash || !thread->frame_count;
    history->idle_dumps += is_idle;
    if (thread->cpu_ns) {
        history->used_cpu_ns += history->knows_cpu ? thread->cpu_ns - history->last_cpu_ns : 0;
        history->last_cpu_ns = thread->cpu_ns;
        history->knows_cpu = true;
    }
    return !site || note_place(history, site, arena);
}

bool changes_add(struct changes *changes, const struct dump *dump, bool has_all) {
    if (!changes->dumps++)
        changes->first_us = monotonic_us();
    changes->elapsed_us = monotonic_us() - changes->first_us;
    changes->pid = dump->jvm->pid;
    struct address_map sites = {0};
    const bool *idle = find_idle_threads(dump, &sites.arena);
    bool succeeded = idle;
    for (size_t i = 0; succeeded && i < dump->thread_count; i++) {
        const struct thread_stack *thread = &dump->threads[i];
        struct thread_history *history = history_of(changes, thread, has_all);
        succeeded = history && note_thread(history, thread, hash_stack(thread, &sites), idle[i],
                                           &changes->arena);
    }
    address_map_clear(&sites);
    return succeeded;
}

static int by_cpu(const void *left, const void *right) {
    const struct thread_history *a = *(const struct thread_history *const *)left;
    const struct thread_history *b = *(const struct thread_history *const *)right;
    return (a->used_cpu_ns < b->used_cpu_ns) - (a->used_cpu_ns > b->used_cpu_ns) ?: a->nid - b->nid;
}

static int compare_places(const struct thread_history *a, const struct thread_history *b) {
    if (!a->places.count || !b->places.count)
        return (int)a->places.count - (int)b->places.count ?: (int)a->state - (int)b->state;
    const struct site *left = &a->places.items->site, *right = &b->places.items->site;
    int order = strcmp(left->name, right->name) ?: a->entry_bci - b->entry_bci;
    order = order ?: a->entry_bci < 0 ? left->line - right->line : 0;
    return order ?: (int)a->state - (int)b->state;
}

static int by_place(const void *left, const void *right) {
    const struct thread_history *a = *(const struct thread_history *const *)left;
    const struct thread_history *b = *(const struct thread_history *const *)right;
    return compare_places(a, b)
               ?: (a->java_id > b->java_id) - (a->java_id < b->java_id) ?: a->nid - b->nid;
}

static int by_size(const void *left, const void *right) {
    const history_list *a = left, *b = right;
    return (a->count < b->count) - (a->count > b->count) ?: by_place(a->items, b->items);
}

static bool group_still_threads(struct changes *changes, history_list still) {
    qsort(still.items, still.count, sizeof(void *), by_place);
    for (size_t begin = 0, end = 0; begin < still.count; begin = end) {
        while (end < still.count && !compare_places(still.items[begin], still.items[end]))
            end++;
        history_list group = {still.items + begin, end - begin};
        if (!ARENA_APPEND(&changes->arena, &changes->still, group))
            return false;
    }
    qsort(changes->still.items, changes->still.count, sizeof(history_list), by_size);
    return true;
}

bool changes_conclude(struct changes *changes) {
    uint64_t least_ns = MAX(LEAST_BUSY_NS, changes->elapsed_us * 1000 * LEAST_BUSY_PERCENT / 100);
    history_list still = {0};
    for (size_t i = 0; i < changes->threads.count; i++) {
        const struct thread_history *history = changes->threads.items[i];
        history_list *list = NULL;
        if (history->used_cpu_ns >= least_ns)
            list = &changes->busy;
        else if (history->idle_dumps == history->dumps)
            changes->idle_count++;
        else if (!history->has_moved && history->dumps == changes->dumps)
            list = &still;
        else
            changes->other_count++;
        if (list && !ARENA_APPEND(&changes->arena, list, history))
            return false;
    }
    if (changes->busy.count)
        qsort(changes->busy.items, changes->busy.count, sizeof(void *), by_cpu);
    return !still.count || group_still_threads(changes, still);
}

void changes_clear(struct changes *changes) {
    address_map_clear(&changes->by_id);
    arena_clear(&changes->arena);
}

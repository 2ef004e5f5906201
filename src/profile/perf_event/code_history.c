#include "profile/perf_event/code_history.h"

#include <zlib.h>

#include "hotspot/code/code_cache.h"
#include "hotspot/gc/heap_state.h"

#define MAX_KEPT (16 * MIB)

struct sighting {
    uint64_t identity;
    uint64_t since_ns;
};

/* The scheduler's account of a thread that keeps its processor lags, so collections count too. */
void code_history_advance(struct code_history *history) {
    struct schedule schedule;
    struct heap_activity heap;
    heap_activity_now(history->view, &heap);
    if (!procfs_read_schedule(history->vm_schedule_file, &schedule) ||
        !same_schedule(schedule, history->vm_schedule) || heap.collections != history->collections)
        history->quiet_since_ns = monotonic_ns();
    history->vm_schedule = schedule;
    history->collections = heap.collections;
}

static uint64_t hash_text(uint64_t seed, const char *text) {
    return text ? crc32_z(seed, (const uint8_t *)text, strlen(text)) : seed;
}

static uint64_t first_seen(struct code_history *history, uint64_t address, uint64_t identity,
                           uint64_t now_ns) {
    struct sighting *known = address_map_get(&history->seen, address);
    if (!known)
        address_map_put(
            &history->seen, address,
            arena_copy(&history->seen.arena, &(struct sighting){identity, now_ns}, sizeof *known));
    else if (known->identity != identity)
        *known = (struct sighting){identity, now_ns};
    return known ? known->since_ns : now_ns;
}

static uint64_t site_first_seen(struct code_history *history, const struct site *site,
                                uint64_t now_ns) {
    const struct java_method *method = site->method;
    uint64_t name = hash_text(hash_text(0, method->class_name), method->method_name);
    uint64_t since_ns = first_seen(history, method->address, name ^ method->pool, now_ns);
    if (!site->nmethod)
        return since_ns;
    uint64_t code_ns = first_seen(history, blob_of(site->nmethod)->info.whole.begin,
                                  (uint64_t)site->nmethod->compile_id, now_ns);
    return MAX(since_ns, code_ns);
}

bool code_was_there(struct code_history *history, const struct thread_stack *stack,
                    uint64_t copied_ns) {
    uint64_t reads = history->view->decoded->blobs_read + history->view->decoded->methods_read,
             newest_ns = 0;
    code_history_advance(history);
    bool was_quiet = has_been_quiet_since(history, copied_ns);
    if (was_quiet && reads == history->reads)
        return true;
    history->reads = reads;
    if (history->seen.arena.size > MAX_KEPT)
        address_map_clear(&history->seen);
    uint64_t now_ns = monotonic_ns();
    for (size_t i = 0; i < stack->frame_count; i++) {
        const struct site *site = stack->frames[i].site;
        if (site->method && (!i || site != stack->frames[i - 1].site)) {
            uint64_t since_ns = site_first_seen(history, site, now_ns);
            newest_ns = MAX(since_ns, newest_ns);
        }
    }
    return was_quiet || newest_ns < copied_ns;
}

void code_history_deinit(struct code_history *history) {
    close_variable(&history->vm_schedule_file);
    address_map_clear(&history->seen);
}

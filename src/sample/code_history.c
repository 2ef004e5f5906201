#include "sample/code_history.h"

#include <zlib.h>

#include "hotspot/code_cache.h"
#include "hotspot/heap_state.h"

#define MAX_KEPT (16 * MIB)

struct sighting {
    uint64_t identity;
    uint64_t since_ns;
};

/* The scheduler's account of a thread that keeps its processor lags, so collections count too. */
void code_history_advance(struct code_history *history) {
    struct schedule schedule;
    struct heap_activity heap;
    heap_activity_now(history->jvm, &heap);
    if (!procfs_read_schedule(history->vm_schedule_file, &schedule) ||
        !same_schedule(schedule, history->vm_schedule) || heap.collections != history->collections)
        history->quiet_since_ns = monotonic_ns();
    history->vm_schedule = schedule;
    history->collections = heap.collections;
}

static uint64_t hash_text(uint64_t seed, const char *text) {
    return text ? crc32_z(seed, (const uint8_t *)text, strlen(text)) : seed;
}

static uint64_t first_seen(struct code_history *history, const struct site *site, uint64_t now_ns) {
    const struct java_method *method = site->method;
    uint64_t address = site->nmethod ? blob_of(site->nmethod)->info.whole.begin : method->address;
    uint64_t identity =
        site->nmethod
            ? (uint64_t)site->nmethod->compile_id
            : hash_text(hash_text(0, method->class_name), method->method_name) ^ method->pool;
    struct sighting *known = address_map_get(&history->seen, address);
    if (!known)
        address_map_put(
            &history->seen, address,
            arena_copy(&history->seen.arena, &(struct sighting){identity, now_ns}, sizeof *known));
    else if (known->identity != identity)
        *known = (struct sighting){identity, now_ns};
    return known ? known->since_ns : now_ns;
}

bool code_was_there(struct code_history *history, const struct thread_stack *stack,
                    uint64_t copied_ns) {
    uint64_t reads = history->jvm->blobs_read + history->jvm->methods_read, newest_ns = 0;
    code_history_advance(history);
    bool was_quiet = copied_ns > history->quiet_since_ns;
    if (was_quiet && reads == history->reads)
        return true;
    history->reads = reads;
    if (history->seen.arena.size > MAX_KEPT)
        address_map_clear(&history->seen);
    uint64_t now_ns = monotonic_ns();
    for (size_t i = 0; i < stack->frame_count; i++) {
        const struct site *site = stack->frames[i].site;
        if (site->method && (!i || site != stack->frames[i - 1].site))
            newest_ns = MAX(first_seen(history, site, now_ns), newest_ns);
    }
    return was_quiet || newest_ns < copied_ns;
}

void code_history_deinit(struct code_history *history) {
    close_variable(&history->vm_schedule_file);
    address_map_clear(&history->seen);
}

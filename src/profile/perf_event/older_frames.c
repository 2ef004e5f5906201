#include "profile/perf_event/older_frames.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>

/* It leaves room for later samples to be deeper than this one. */
#define FARTHEST_WATCHED (48 * KIB)
/* An access costs the thread a few microseconds. One page of ring holds that many. */
#define MOST_ACCESSES 128
/* After a watch has used them up, since replacing it can take us a millisecond. */
#define REST_NS 5000000

static void note_accesses(struct frame_watch *watch) {
    for (struct perf_record access; perf_ring_take(&watch->ring, arch_host(), &access);) {
        if (access.kind != PERF_ACCESS)
            continue;
        watch->untouched_since_ns = MAX(watch->untouched_since_ns, access.time_ns);
        watch->accesses++;
        watch->accesses_left -= watch->accesses_left > 0;
    }
}

bool watch_proves(struct frame_watch *watch, uint64_t time_ns) {
    if (!watch->is_on)
        return false;
    note_accesses(watch);
    return watch->accesses_left && watch->untouched_since_ns < time_ns;
}

/* The oldest in `slots` that lies before any gap, or 0. */
static uint64_t oldest_return_slot(const struct thread_stack *stack, struct range slots) {
    uint64_t oldest = 0;
    for (const struct frame *frame = stack->frames; frame < stack->frames + stack->frame_count;
         frame++) {
        uint64_t slot = frame->sp + frame->return_offset;
        if (frame->site->kind == FRAME_UNKNOWN)
            break;
        if (frame->return_offset && range_contains(slots, slot))
            oldest = slot;
    }
    return oldest;
}

bool watch_is_in(const struct frame_watch *watch, const struct thread_stack *stack,
                 const struct span *sampled) {
    return watch->address - sampled->address < sampled->done &&
           oldest_return_slot(stack, (struct range){watch->address, watch->address + 1});
}

unsigned watch_take_access_count(struct frame_watch *watch) {
    if (watch->is_on)
        note_accesses(watch);
    unsigned count = watch->accesses;
    watch->accesses = 0;
    return count;
}

void watch_pause(struct frame_watch *watch) {
    if (!watch->is_on)
        return;
    ioctl(watch->event, PERF_EVENT_IOC_DISABLE, 0);
    note_accesses(watch);
    watch->is_on = false;
}

static bool open_watch(struct frame_watch *watch, int thread_id, uint64_t address) {
    watch_close(watch);
    watch->address = address;
    watch->event = perf_open_watchpoint(thread_id, address);
    watch->is_refused = watch->event < 0 || !perf_ring_map(&watch->ring, watch->event, 1);
    if (watch->is_refused)
        close_variable(&watch->event);
    return !watch->is_refused;
}

/* One that has turned itself off is replaced: recent kernels let it be enabled, but keep it deaf.
 */
static bool aim(struct frame_watch *watch, int thread_id, uint64_t address) {
    watch_pause(watch);
    if (!watch->accesses_left)
        return monotonic_ns() - watch->untouched_since_ns > REST_NS &&
               open_watch(watch, thread_id, address);
    bool is_aimed = address == watch->address || perf_move_watchpoint(watch->event, address);
    watch->address = address;
    return is_aimed;
}

bool watch_renew(struct frame_watch *watch, int thread_id, const struct thread_stack *stack,
                 const struct span *sampled) {
    struct range reach = {sampled->address,
                          sampled->address + MIN(sampled->done, FARTHEST_WATCHED)};
    uint64_t slot =
        watch_is_in(watch, stack, sampled) ? watch->address : oldest_return_slot(stack, reach);
    if (!slot || watch->is_refused)
        return false;
    if (watch->is_on)
        note_accesses(watch);
    if (watch->is_on && slot == watch->address && watch->accesses_left > MOST_ACCESSES / 2)
        return true;
    watch->is_on = aim(watch, thread_id, slot) && ioctl(watch->event, PERF_EVENT_IOC_REFRESH,
                                                        MOST_ACCESSES - watch->accesses_left) == 0;
    watch->accesses_left = watch->is_on ? MOST_ACCESSES : 0;
    if (watch->is_on)
        watch->untouched_since_ns = monotonic_ns();
    return watch->is_on;
}

void watch_close(struct frame_watch *watch) {
    if (watch->ring.control) {
        perf_ring_unmap(&watch->ring);
        close(watch->event);
    }
    *watch = (struct frame_watch){0};
}

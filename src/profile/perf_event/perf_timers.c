#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "profile/perf_event/perf_engine.h"
#include "target/process/peek.h"

#define LARGEST_RING (4 * MIB)
#define SMALLEST_RING (2 * MAX_PERF_RECORD)
#define MOST_IN_ALL_RINGS (64 * MIB)
#define MAX_QUEUED 2000
#define TIMER_LATENESS_NS 50000
/* Until we have replaced it, a timer repeats its first period, which must not flood the ring. */
#define SHORTEST_FIRST_FRACTION 8

static void unmap_rings(struct perf_engine *engine) {
    for (size_t i = 0; i < engine->rings.count; i++)
        perf_ring_unmap(&engine->rings.items[i].ring);
}

static bool map_rings(struct perf_engine *engine, size_t size) {
    for (size_t i = 0; i < engine->rings.count; i++) {
        struct processor_ring *each = &engine->rings.items[i];
        if (!perf_ring_map(&each->ring, each->owner, size)) {
            unmap_rings(engine);
            return false;
        }
    }
    return true;
}

/* A processor that is offline takes no event. */
static bool open_owners(struct perf_engine *engine) {
    for (int processor = 0; processor < sysconf(_SC_NPROCESSORS_CONF); processor++) {
        struct processor_ring ring = {.processor = processor,
                                      .owner = perf_open_ring_owner(processor)};
        if (ring.owner < 0 && errno != ENODEV)
            return false;
        if (ring.owner >= 0 && !ARRAY_APPEND(&engine->rings, &ring, 1)) {
            close(ring.owner);
            return false;
        }
    }
    engine->polled = calloc(engine->rings.count + 1, sizeof *engine->polled);
    for (size_t i = 0; engine->polled && i < engine->rings.count; i++)
        engine->polled[i] = (struct pollfd){engine->rings.items[i].owner, POLLIN, 0};
    return engine->polled && engine->rings.count;
}

bool rings_open(struct perf_engine *engine) {
    if (!open_owners(engine))
        return false;
    /* Peeks and watchpoints need locked memory too, so some is kept from the rings. */
    AUTO_CLOSE int spare_owner = perf_open_ring_owner(ANY_PROCESSOR);
    struct perf_ring spare;
    perf_ring_map(&spare, spare_owner, 2 * PEEK_RING_SIZE);
    size_t size = LARGEST_RING;
    while (size >= SMALLEST_RING &&
           ((size > 4 * SMALLEST_RING && size * engine->rings.count > MOST_IN_ALL_RINGS) ||
            !map_rings(engine, size)))
        size /= 2;
    perf_ring_unmap(&spare);
    errno = ENOMEM;
    return size >= SMALLEST_RING;
}

void rings_close(struct perf_engine *engine) {
    unmap_rings(engine);
    for (size_t i = 0; i < engine->rings.count; i++)
        close(engine->rings.items[i].owner);
    for (size_t i = engine->next_queued; i < engine->queue.count; i++)
        free(engine->queue.items[i].stack.buffer);
    free(engine->queue.items);
    free(engine->rings.items);
    free(engine->polled);
}

void timers_stop(struct perf_engine *engine, struct sampled_thread *thread) {
    for (size_t i = 0; thread->timers && i < engine->rings.count; i++)
        ioctl(thread->timers[i].event, PERF_EVENT_IOC_DISABLE, 0);
}

void timers_close(struct perf_engine *engine, struct sampled_thread *thread) {
    for (size_t i = 0; thread->timers && i < engine->rings.count; i++) {
        thread->timed_ns += perf_count(thread->timers[i].event);
        close_variable(&thread->timers[i].event);
    }
    free(thread->timers);
    thread->timers = NULL;
    watch_close(&thread->watch);
}

static bool open_timer(struct sampler *sampler, struct sampled_thread *thread, size_t ring,
                       uint64_t period_ns, bool wakes_us) {
    const struct perf_engine *engine = perf_of(sampler);
    struct timer *timer = &thread->timers[ring];
    struct perf_timer wanted = {thread->id, engine->rings.items[ring].processor, period_ns,
                                engine->sees_kernel, wakes_us};
    *timer = (struct timer){
        perf_open_timer(&wanted), period_ns == engine->period_ns,     wakes_us, period_ns,
        monotonic_ns(),           engine->rings.items[ring].overflows};
    if (timer->event >= sampler->table.descriptor_limit) {
        errno = EMFILE;
        return false;
    }
    return timer->event >= 0 &&
           ioctl(timer->event, PERF_EVENT_IOC_SET_OUTPUT, engine->rings.items[ring].owner) == 0 &&
           ioctl(timer->event, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

/* A first period of random length gives a thread that uses less than a whole one its due chance. */
static bool start_timer(struct sampler *sampler, struct sampled_thread *thread, size_t ring) {
    uint64_t period_ns = perf_of(sampler)->period_ns;
    uint64_t first_ns = (uint64_t)(erand48(sampler->random) * (double)period_ns);
    return open_timer(sampler, thread, ring, MAX(first_ns, period_ns / SHORTEST_FIRST_FRACTION),
                      true);
}

bool timers_start(struct sampler *sampler, struct sampled_thread *thread) {
    struct perf_engine *engine = perf_of(sampler);
    thread->timers = calloc(engine->rings.count, sizeof *thread->timers);
    bool succeeded = thread->timers != NULL;
    for (size_t i = 0; thread->timers && i < engine->rings.count; i++) {
        thread->timers[i].event = -1;
        succeeded = succeeded && start_timer(sampler, thread, i);
    }
    int failure = errno;
    if (succeeded)
        thread_table_read(&sampler->table, thread);
    else
        timers_close(engine, thread);
    thread->timed_from_ns = thread->heard_ns = thread->schedule.cpu_ns;
    errno = failure;
    return succeeded;
}

/* Periods that gave no sample ended in the kernel, unless the ring was full meanwhile. */
static void count_unheard(struct sampler *sampler, struct sampled_thread *thread, size_t ring,
                          uint64_t periods) {
    const struct processor_ring *own = &perf_of(sampler)->rings.items[ring];
    struct timer *timer = &thread->timers[ring];
    if (own->was_full || timer->overflows != own->overflows)
        thread->lost_periods += periods;
    else
        thread->silent_periods += periods;
    timer->overflows = own->overflows;
}

/* Waking us costs the thread as much again as the sample, so most timers do not. */
static void replace_timer(struct sampler *sampler, struct sampled_thread *thread, size_t ring,
                          uint64_t sampled_ns) {
    uint64_t period_ns = perf_of(sampler)->period_ns;
    uint64_t count_ns = MAX(perf_count(thread->timers[ring].event), sampled_ns);
    count_unheard(sampler, thread, ring, (count_ns - sampled_ns + period_ns / 2) / period_ns);
    close(thread->timers[ring].event);
    open_timer(sampler, thread, ring, period_ns, thread->is_urgent);
    thread->timed_ns += count_ns;
}

/* False for a sample of a timer that has been replaced, or whose period was taken for silent. */
static bool account(struct sampler *sampler, struct sampled_thread *thread, size_t ring,
                    const struct perf_record *sample) {
    struct timer *timer = &thread->timers[ring];
    uint64_t period_ns = perf_of(sampler)->period_ns, late_ns = sample->count + period_ns / 2;
    if (sample->time_ns < timer->opened_ns || late_ns < timer->due_ns)
        return false;
    count_unheard(sampler, thread, ring, (late_ns - timer->due_ns) / period_ns);
    thread->heard_ns = thread->schedule.cpu_ns;
    timer->due_ns = sample->count + period_ns;
    if (!timer->has_period || timer->wakes_us != thread->is_urgent)
        replace_timer(sampler, thread, ring, sample->count);
    return true;
}

static void take_record(struct sampler *sampler, size_t ring, struct perf_record *record) {
    struct perf_engine *engine = perf_of(sampler);
    engine->rings.items[ring].overflows += record->kind == PERF_LOST;
    if (record->kind == PERF_THREAD_BORN && record->process_id == sampler->target->pid)
        ARRAY_APPEND(&engine->newborn, &record->thread_id, 1);
    struct sampled_thread *thread =
        record->kind == PERF_SAMPLE ? thread_table_find(&sampler->table, record->thread_id) : NULL;
    if (thread && thread->timers && account(sampler, thread, ring, record)) {
        if (record->stack.buffer && engine->queue.count - engine->next_queued < MAX_QUEUED &&
            ARRAY_APPEND(&engine->queue, record, 1)) {
            thread->queued++;
            return;
        }
        thread->doubtful++;
    }
    free(record->stack.buffer);
}

void rings_drain(struct sampler *sampler) {
    struct perf_engine *engine = perf_of(sampler);
    if (engine->next_queued) {
        engine->queue.count -= engine->next_queued;
        memmove(engine->queue.items, engine->queue.items + engine->next_queued,
                engine->queue.count * sizeof *engine->queue.items);
        engine->next_queued = 0;
    }
    struct perf_record record;
    for (size_t i = 0; i < engine->rings.count; i++) {
        struct processor_ring *each = &engine->rings.items[i];
        each->was_full = perf_ring_is_full(&each->ring);
        while (perf_ring_take(&each->ring, sampler->target->arch, &record))
            take_record(sampler, i, &record);
        each->overflows += each->was_full;
        each->was_full = false;
    }
}

void timers_account(struct sampler *sampler, struct sampled_thread *thread) {
    struct perf_engine *engine = perf_of(sampler);
    for (size_t i = 0; thread->timers && i < engine->rings.count; i++) {
        struct timer *timer = &thread->timers[i];
        uint64_t count_ns = perf_count(timer->event), opened_ns = timer->opened_ns;
        if (count_ns > timer->due_ns)
            rings_drain(sampler);
        if (timer->opened_ns != opened_ns)
            continue;
        if (count_ns <= timer->due_ns + TIMER_LATENESS_NS)
            continue;
        uint64_t periods = 1 + (count_ns - timer->due_ns - TIMER_LATENESS_NS) / engine->period_ns;
        count_unheard(sampler, thread, i, periods);
        timer->due_ns += periods * engine->period_ns;
    }
    thread->heard_ns = thread->schedule.cpu_ns;
}

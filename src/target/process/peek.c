#include "target/process/peek.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "target/process/process.h"
#include "target/process/procfs.h"

#define PERIOD_NS 20000
/* Beyond that CPU time, a sample that has not come was not merely late. */
#define LATEST_FIRST_SAMPLE_NS (2UL * PERIOD_NS)
#define LONGEST_IN_KERNEL_NS 300000
#define NAP_NS 100000

bool peek_begin(struct peek *peek, struct target *target, int thread_id) {
    const struct perf_access *access = process_perf_access(target);
    struct perf_timer timer = {thread_id, ANY_PROCESSOR, PERIOD_NS, access->sees_kernel, true};
    *peek = (struct peek){.event = access->error ? -1 : perf_open_timer(&timer)};
    return peek->event >= 0 && perf_ring_map(&peek->ring, peek->event, PEEK_RING_SIZE) &&
           ioctl(peek->event, PERF_EVENT_IOC_REFRESH, 1) == 0;
}

static bool take_sample(struct peek *peek, const struct arch *arch) {
    while (perf_ring_take(&peek->ring, arch, &peek->sample))
        if (peek->sample.stack.buffer)
            return true;
    return false;
}

bool peek_await(struct peek *peek, struct target *target, int thread_id, uint64_t give_up_us) {
    bool sees_kernel = process_perf_access(target)->sees_kernel;
    for (bool is_last = false; peek->ring.control;) {
        uint64_t ran_ns = perf_count(peek->event);
        bool has_sample = take_sample(peek, target->arch);
        peek->was_in_kernel =
            !sees_kernel && (has_sample ? peek->sample.count : ran_ns) > LATEST_FIRST_SAMPLE_NS;
        if (has_sample || is_last || (peek->was_in_kernel && ran_ns > LONGEST_IN_KERNEL_NS))
            return has_sample;
        struct pollfd ready = {peek->event, POLLIN, 0};
        is_last = monotonic_us() >= give_up_us ||
                  (ppoll(&ready, 1, &(struct timespec){0, NAP_NS}, NULL) <= 0 &&
                   procfs_thread_place(process_directory(target), thread_id).state != 'R') ||
                  (ready.revents & POLLHUP);
    }
    return false;
}

void peek_end(struct peek *peek) {
    perf_ring_unmap(&peek->ring);
    close_variable(&peek->event);
    peek->event = -1;
}

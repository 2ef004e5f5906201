#include "base/parallel.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/large_block.h"
#include "base/thread_control.h"
#include "base/util.h"

/* We share the machine with the target. */
#define MAX_WORKERS 4
#define SMALLEST_PAGE (4 * KIB)
#define SLICES_PER_LEAST 4

struct job {
    void (*work)(void *context, size_t begin, size_t end);
    void *context;
    size_t count, slice;
    atomic_size_t next;
};

/* Slices are taken, not dealt, since a helper may have to wait for a processor. */
static void *take_slices(void *argument) {
    struct job *job = argument;
    for (size_t begin; (begin = atomic_fetch_add(&job->next, job->slice)) < job->count;)
        job->work(job->context, begin, MIN(begin + job->slice, job->count));
    return NULL;
}

static size_t processor_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

void share_work(size_t count, size_t least, void (*work)(void *context, size_t begin, size_t end),
                void *context) {
    size_t workers = MIN(count / least, MAX_WORKERS);
    if (workers < 2) {
        work(context, 0, count);
        return;
    }
    struct job job = {work, context, count, MAX(least / SLICES_PER_LEAST, 1), 0};
    pthread_t helpers[MAX_WORKERS];
    size_t wanted = MIN(workers, processor_count()) - 1, started = 0;
    while (started < wanted && start_quiet_thread(&helpers[started], take_slices, &job) == 0)
        started++;
    take_slices(&job);
    while (started)
        pthread_join(helpers[--started], NULL);
}

struct fresh_block {
    volatile uint8_t *bytes;
    size_t size;
};

/* Two threads that fault on one huge page would each clear one. */
static void touch_huge_pages(void *context, size_t begin, size_t end) {
    const struct fresh_block *block = context;
    for (size_t at = begin * HUGE_PAGE_BYTES; at < MIN(end * HUGE_PAGE_BYTES, block->size);
         at += SMALLEST_PAGE)
        block->bytes[at] = 0;
}

void fault_in(void *block, size_t size) {
    share_work(align_up(size, HUGE_PAGE_BYTES) / HUGE_PAGE_BYTES, 1, touch_huge_pages,
               &(struct fresh_block){block, size});
}

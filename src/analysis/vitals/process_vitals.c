/* The vitals that the kernel has. */
#include <fcntl.h>
#include <sched.h>

#include "analysis/vitals/vitals_reader.h"
#include "target/cgroup.h"
#include "target/process/process.h"

#define REFRESH_US 5000000
#define MOST_PROCESSORS 8192
#define MOST_COLLECTOR_THREADS 512
#define START_TOLERANCE_US 50000 /* /proc has a process's start in ticks */

static uint64_t allowed_millicpus(struct vitals_reader *reader) {
    cpu_set_t set[MOST_PROCESSORS / CPU_SETSIZE];
    uint64_t allowed = sched_getaffinity(reader->target->pid, sizeof set, set) == 0
                           ? 1000 * (uint64_t)CPU_COUNT_S(sizeof set, set)
                           : VITAL_UNKNOWN;
    struct cgroup group = cgroup_read(reader->process);
    uint64_t quota = group.figures[CGROUP_CPU_QUOTA_US];
    return quota == CGROUP_UNKNOWN
               ? allowed
               : MIN(allowed, quota * 1000 / group.figures[CGROUP_CPU_PERIOD_US]);
}

static bool works_for_collector(int process, int thread_id) {
    /* From JDK 26, a long name loses its middle and not its end. */
    static const char *const NAMES[] = {"ZWorker",    "ZDriver",       "XWorker",
                                        "XDriver",    "Shenandoah GC", "Shenandoah Cont",
                                        "ShenWorker", "ShenControl",   "Shenand.."};
    char name[32];
    procfs_read(process, thread_id, "comm", name, sizeof name);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (starts_with(name, NAMES[i]))
            return true;
    return false;
}

/* Workers may be started as they are needed, but never end. */
static void find_collector_threads(struct vitals_reader *reader) {
    struct collector_threads *threads = &reader->collector;
    thread_ids ids = {0};
    procfs_list_threads(reader->process, &ids);
    for (size_t i = 0; i < ids.count && threads->schedules.count < MOST_COLLECTOR_THREADS; i++) {
        if ((threads->seen.count && bsearch(&ids.items[i], threads->seen.items, threads->seen.count,
                                            sizeof(int), compare_thread_ids)) ||
            !works_for_collector(reader->process, ids.items[i]))
            continue;
        int file = procfs_open_schedule(reader->process, ids.items[i]);
        if (file >= 0 && !ARRAY_APPEND(&threads->schedules, &file, 1))
            close(file);
    }
    free(threads->seen.items);
    threads->seen = ids;
}

static uint64_t collector_cpu_us(const struct collector_threads *threads) {
    uint64_t total = 0;
    struct schedule schedule;
    for (size_t i = 0; i < threads->schedules.count; i++)
        total += procfs_read_schedule(threads->schedules.items[i], &schedule) ? schedule.cpu_ns : 0;
    return threads->schedules.count ? total / 1000 : VITAL_UNKNOWN;
}

/* A program may start its VM late. The VM's own record is of no use in another time namespace. */
static uint64_t start_of_vm(struct vitals_reader *reader) {
    const uint64_t *gauge = reader->values.of;
    struct thread_times times;
    if (!procfs_thread_times(reader->process, reader->target->pid, &times))
        return VITAL_UNKNOWN;
    struct timespec date = target_time(reader->target);
    uint64_t now = monotonic_us(), age = (uint64_t)(MAX(times.age_seconds, 0) * 1e6);
    const uint64_t ages[] = {now - gauge[GAUGE_START_NS] / 1000,
                             (uint64_t)date.tv_sec * 1000000 + (uint64_t)date.tv_nsec / 1000 -
                                 gauge[GAUGE_START_DATE_MS] * 1000};
    for (size_t i = 0; i < COUNT_OF(ages); i++)
        if (ages[i] <= age + START_TOLERANCE_US)
            return now - ages[i];
    return now - MIN(age, now);
}

void process_vitals_open(struct vitals_reader *reader) {
    reader->process = process_directory(reader->target);
    reader->statm = openat(reader->process, "statm", O_RDONLY | O_CLOEXEC);
    reader->has_cpu_clock = clock_getcpuclockid(reader->target->pid, &reader->cpu_clock) == 0;
    reader->started_us = start_of_vm(reader);
    reader->refreshed_us = monotonic_us();
    reader->latest.allowed_millicpus = allowed_millicpus(reader);
    if (is_concurrent(reader->heap))
        find_collector_threads(reader);
}

/* Its size and then its resident size, in pages. Both are 0 once the main thread has exited. */
static uint64_t resident_size(int statm) {
    char text[128], *rest;
    text[MAX(pread(statm, text, sizeof text - 1, 0), 0)] = '\0';
    return strtoull(text, &rest, 10) ? (uint64_t)strtoul(rest, NULL, 10) * (uint64_t)getpagesize()
                                     : VITAL_UNKNOWN;
}

void process_vitals_read(struct vitals_reader *reader, struct vitals *vitals) {
    struct timespec cpu;
    vitals->allowed_millicpus = reader->latest.allowed_millicpus;
    if (vitals->time_us - reader->refreshed_us > REFRESH_US) {
        reader->refreshed_us = vitals->time_us;
        vitals->allowed_millicpus = allowed_millicpus(reader);
        if (reader->heap == HEAP_SHENANDOAH &&
            vitals->collections != reader->collections_at_refresh)
            find_collector_threads(reader);
        reader->collections_at_refresh = vitals->collections;
    }
    vitals->uptime_us = growth_of(reader->started_us, vitals->time_us);
    if (reader->has_cpu_clock && clock_gettime(reader->cpu_clock, &cpu) == 0)
        vitals->cpu_us = (uint64_t)cpu.tv_sec * 1000000 + (uint64_t)cpu.tv_nsec / 1000;
    vitals->resident = resident_size(reader->statm);
    vitals->threads = procfs_thread_count(reader->process) ?: VITAL_UNKNOWN;
    vitals->collector_cpu_us = collector_cpu_us(&reader->collector);
}

void process_vitals_close(struct vitals_reader *reader) {
    close_variable(&reader->statm);
    for (size_t i = 0; i < reader->collector.schedules.count; i++)
        close(reader->collector.schedules.items[i]);
    free(reader->collector.schedules.items);
    free(reader->collector.seen.items);
}

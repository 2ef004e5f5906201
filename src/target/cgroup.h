/* What the control groups of a process allow it, in version 1 or 2. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Snapshots store them in this order, so add new ones at the end. */
enum cgroup_figure {
    CGROUP_MEMORY_LIMIT, /* the lower of memory.max and memory.high */
    CGROUP_MEMORY_USED,
    CGROUP_PAGE_CACHE,     /* of that use, with tmpfs */
    CGROUP_INACTIVE_CACHE, /* of that cache, what the kernel drops first */
    CGROUP_CPU_QUOTA_US,
    CGROUP_CPU_PERIOD_US,
    CGROUP_CPU_PERIODS,
    CGROUP_THROTTLED_PERIODS,
    CGROUP_THROTTLED_US,
    CGROUP_PIDS_LIMIT,
    CGROUP_PIDS_USED,
    CGROUP_FIGURE_COUNT
};

/* Also a limit that is not set. */
#define CGROUP_UNKNOWN UINT64_MAX

struct cgroup {
    uint64_t figures[CGROUP_FIGURE_COUNT];
};

/*
 * `process` is a descriptor of /proc/PID. Each controller's figures are those of the group that
 * leaves the least room, among the process's own and the ancestors that we can see.
 */
struct cgroup cgroup_read(int process);

/* As by `docker pause`. A group is frozen if an ancestor is. */
bool cgroup_is_frozen(int process);

/* What can be taken before the limit is reached, or CGROUP_UNKNOWN. */
uint64_t cgroup_memory_room(const struct cgroup *group);

/* Half of what we could take before the kernel would kill some process, which might be the JVM. */
uint64_t spare_memory(void);

/* Usage: no-perf-events COMMAND... Refuses it perf_event_open, as Docker does by default. */
#include <errno.h>
#include <sys/syscall.h>

#include "filtered.h"

int main(int argc, char **argv) {
    struct sock_filter filter[] = {
        LOAD(nr),
        SKIP_UNLESS(SYS_perf_event_open, 1),
        FAIL_WITH(EPERM),
        ALLOW,
    };
    return run_filtered(argv, filter, sizeof filter / sizeof *filter);
}

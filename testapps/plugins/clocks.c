/* A thread that spends most of its time in the vDSO. */
#include <time.h>

#include "plugin.h"

plugin read_clocks;

void read_clocks(blocker *block) {
    struct timespec now;
    /* The vDSO answers for the first clock itself, and makes a system call for the second. */
    for (;;) {
        for (int i = 0; i < 10; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    }
}

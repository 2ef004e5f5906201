/*
 * Usage: stops PID COUNT MODE. Dumps or samples a JVM again and again, and prints what
 * tests/harness/accuracy.py judges, as lines of tab-separated fields:
 *
 *   top    KIND                                where a stop found the thread "worker"
 *   call   CLASS METHOD SIGNATURE BCI CLASS METHOD SIGNATURE   a caller and its callee, once each
 *   levels POSITION EXPECTED FOUND FRAMES      the depth of a recursion in testapps.WorkLevels
 *   broken STOP KIND REASON FRAMES             a stack that is not whole
 *   compared STOP                              with a held decoding of the same stop
 *   differs STOP FRAMES FRAMES                 from what that gave
 *   woken  stopped|overlooked                  a sleeper that was woken during a capture
 *   stop   STOPS PAUSE_US                      one dump, and how often it stopped the JVM
 */
#include <inttypes.h>

#include "records.h"
#include "sampled.h"
#include "twin.h"

int main(int argc, char **argv) {
    const unsigned longest_gap_us = 400;
    if (argc != 4) {
        (void)fputs("usage: stops PID COUNT default|held|compare|waking|ptrace|perf\n", stderr);
        return 2;
    }
    bool uses_perf = strcmp(argv[3], "perf") == 0;
    if (uses_perf || strcmp(argv[3], "ptrace") == 0)
        return !take_samples((int)strtol(argv[1], NULL, 10), (unsigned)strtoul(argv[2], NULL, 10),
                             uses_perf ? ENGINE_PERF : ENGINE_PTRACE);
    bool hold = strcmp(argv[3], "held") == 0;
    if (strcmp(argv[3], "waking") == 0)
        twin_wake_sleepers();
    struct error error = {0};
    struct address_map seen = {0};
    struct debuggee *debuggee =
        twin_open((int)strtol(argv[1], NULL, 10), strcmp(argv[3], "compare") == 0, &error);
    unsigned count = (unsigned)strtoul(argv[2], NULL, 10), seed = 1, stop = 0;
    for (; debuggee && stop < count; stop++) {
        usleep((unsigned)rand_r(&seed) % longest_gap_us);
        struct hold held = {0};
        if (hold && !hold_begin(&held, debuggee_stop(debuggee), &error))
            break;
        const struct dump *dump = debuggee_dump(debuggee, &(struct dump_request){0}, &error);
        hold_end(&held);
        if (!dump)
            break;
        report(stop, dump, &seen);
        if (twin_dump())
            report_differences(stop, dump, twin_dump());
        printf("stop\t%u\t%" PRIu64 "\n", twin_take_stop_count(), dump->pause_us);
    }
    if (stop < count)
        (void)fprintf(stderr, "%s\n", error.message);
    address_map_clear(&seen);
    twin_close(debuggee);
    return stop < count;
}

/*
 * Usage: refuse-calls EPERM|ENOSYS CALL[,CALL]... COMMAND...
 * Makes those system calls fail for the command, as they do in a sandbox or on an old kernel.
 */
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

#include "filtered.h"

#define CALL(name)                                                                                 \
    { #name, SYS_##name }

static const struct {
    const char *name;
    unsigned number;
} CALLS[] = {CALL(clone3),          CALL(close_range),   CALL(faccessat2),
             CALL(getrandom),       CALL(memfd_create),  CALL(openat2),
             CALL(perf_event_open), CALL(pidfd_open),    CALL(ptrace),
             CALL(renameat2),       CALL(rseq),          CALL(statx),
             CALL(sched_getattr),   CALL(sched_setattr), CALL(process_vm_readv)};

#define CALL_COUNT (sizeof CALLS / sizeof *CALLS)

int main(int argc, char **argv) {
    struct sock_filter filter[2 * CALL_COUNT + 2] = {LOAD(nr)};
    unsigned short length = 1;
    if (argc < 4 || (strcmp(argv[1], "EPERM") != 0 && strcmp(argv[1], "ENOSYS") != 0)) {
        (void)fputs("usage: refuse-calls EPERM|ENOSYS CALL[,CALL]... COMMAND...\n", stderr);
        return 127;
    }
    unsigned failure = strcmp(argv[1], "EPERM") == 0 ? EPERM : ENOSYS;
    for (const char *name; (name = strsep(&argv[2], ","));) {
        size_t i = 0;
        while (i < CALL_COUNT && strcmp(CALLS[i].name, name) != 0)
            i++;
        if (i == CALL_COUNT || length > 2 * CALL_COUNT) {
            (void)fprintf(stderr, "refuse-calls: %s is unknown, or one too many\n", name);
            return 127;
        }
        filter[length++] = (struct sock_filter)SKIP_UNLESS(CALLS[i].number, 1);
        filter[length++] = (struct sock_filter)FAIL_WITH(failure);
    }
    filter[length++] = (struct sock_filter)ALLOW;
    argv[2] = argv[0];
    return run_filtered(argv + 2, filter, length);
}

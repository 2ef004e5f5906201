/*
 * Usage: no-guard-regions COMMAND... Runs a command as on a kernel without MADV_GUARD_INSTALL.
 * glibc 2.42 puts such guards inside thread stacks, for which an older gcore then writes zeros.
 */
#include <errno.h>
#include <sys/syscall.h>

#include "filtered.h"

#define GUARD_INSTALL 102

int main(int argc, char **argv) {
    struct sock_filter filter[] = {
        LOAD(nr),          SKIP_UNLESS(SYS_madvise, 3),
        LOAD(args[2]),     SKIP_UNLESS(GUARD_INSTALL, 1),
        FAIL_WITH(EINVAL), ALLOW,
    };
    return run_filtered(argv, filter, sizeof filter / sizeof *filter);
}

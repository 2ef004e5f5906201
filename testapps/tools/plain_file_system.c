/*
 * Usage: plain-file-system COMMAND... Refuses it O_TMPFILE, and the flags of renameat2, as NFS and
 * many FUSE file systems do.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include "filtered.h"

#define SKIP_UNLESS_ANY(bits, steps) BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, bits, 0, steps)

int main(int argc, char **argv) {
    struct sock_filter filter[] = {
        LOAD(nr),
        SKIP_UNLESS(SYS_openat, 4),
        LOAD(args[2]),
        SKIP_UNLESS_ANY(O_TMPFILE & ~O_DIRECTORY, 1),
        FAIL_WITH(EOPNOTSUPP),
        ALLOW,
        SKIP_UNLESS(SYS_renameat2, 3),
        LOAD(args[4]),
        SKIP_UNLESS_ANY(~0U, 1),
        FAIL_WITH(EINVAL),
        ALLOW,
    };
    return run_filtered(argv, filter, sizeof filter / sizeof *filter);
}

/* Usage: allow-ptrace COMMAND... Runs a command that its user may trace under Yama's scope 1. */
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc < 2) {
        (void)fputs("usage: allow-ptrace COMMAND...\n", stderr);
        return 2;
    }
    /* This outlives the exec. Without Yama it fails, and is not needed. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    execvp(argv[1], argv + 1);
    perror(argv[1]);
    return 127;
}

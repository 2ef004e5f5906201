/* Usage: other-tracer TID. Traces a thread, prints "ready", and lets go when its input closes. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>

int main(int argc, char **argv) {
    if (argc != 2) {
        (void)fputs("usage: other-tracer TID\n", stderr);
        return 2;
    }
    if (ptrace(PTRACE_SEIZE, (int)strtol(argv[1], NULL, 10), NULL, NULL) != 0) {
        perror("ptrace");
        return 1;
    }
    if (puts("ready") == EOF || fflush(stdout) == EOF)
        return 1;
    while (getchar() != EOF)
        continue;
    return 0;
}

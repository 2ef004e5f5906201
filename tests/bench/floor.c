/*
 * Usage: floor PID. The least that any stop-the-world ptrace dump must do: stop every thread, read
 * its registers, copy 8 KiB of its stack, and let go. It decodes nothing.
 */
#include <dirent.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#ifdef __x86_64__
#define STACK_POINTER rsp
#else
#define STACK_POINTER sp
#endif

enum { MAX_THREADS = 100000, STACK_BYTES = 8192 };

static size_t seize_all(int pid, int *threads) {
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *tasks = opendir(path);
    if (!tasks)
        return 0;
    size_t count = 0;
    for (const struct dirent *entry; count < MAX_THREADS && (entry = readdir(tasks));) {
        int thread = (int)strtol(entry->d_name, NULL, 10);
        if (thread > 0 && ptrace(PTRACE_SEIZE, thread, NULL, NULL) == 0)
            threads[count++] = thread;
    }
    closedir(tasks);
    return count;
}

static void copy_stack_once_stopped(int pid, int thread) {
    static char stack[STACK_BYTES];
    struct user_regs_struct registers = {0};
    struct iovec register_set = {&registers, sizeof registers};
    waitpid(thread, NULL, __WALL);
    ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &register_set);
    struct iovec ours = {stack, sizeof stack};
    struct iovec theirs = {(void *)registers.STACK_POINTER, sizeof stack};
    process_vm_readv(pid, &ours, 1, &theirs, 1, 0);
}

int main(int argc, char **argv) {
    static int threads[MAX_THREADS];
    if (argc != 2) {
        (void)fputs("usage: floor PID\n", stderr);
        return 2;
    }
    int pid = (int)strtol(argv[1], NULL, 10);
    size_t count = seize_all(pid, threads);
    for (size_t i = 0; i < count; i++)
        ptrace(PTRACE_INTERRUPT, threads[i], NULL, NULL);
    for (size_t i = 0; i < count; i++)
        copy_stack_once_stopped(pid, threads[i]);
    for (size_t i = 0; i < count; i++)
        ptrace(PTRACE_DETACH, threads[i], NULL, NULL);
    return count > 0 ? 0 : 1;
}

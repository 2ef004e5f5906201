/* The JVMs whose memory maps this user may read. It reads only /proc, and stops nothing. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"

struct jvm_process {
    int pid;
    int namespace_pid; /* the id inside its own PID namespace, or 0 if the same */
    uid_t uid;
    const char *user; /* the uid in decimal if it has no name here */
    const char *main; /* the main class, jar, module or source file; else the command */
    const char *libjvm;
    bool libjvm_deleted;
};

struct process_list {
    ARRAY_OF(struct jvm_process) jvms; /* by ascending pid */
    struct arena arena;
};

/* Fills a zeroed list, which needs its deinit even after a failure. */
bool process_list_scan(struct process_list *list, struct error *error);
void process_list_deinit(struct process_list *list);

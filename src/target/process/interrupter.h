/*
 * Interrupts a thread only where it cannot tell: in a call that restarts, or in code that makes no
 * other. A thread can move on between the check and the interrupt, so that time is kept short, and
 * a wary interrupt is made from the thread's own processor, where it cannot run meanwhile.
 */
#pragma once

#include <sched.h>

#include "target/process/procfs.h"

enum check_kind { CHECK_OF_BLOCKED, CHECK_NEARBY, CHECK_FROM_AFAR, CHECK_KIND_COUNT };

/* Set the first three, and zero the rest. It belongs to the thread of ours that traces. */
struct interrupter {
    struct target *target;
    int process;
    struct code_tracker tracker;
    uint64_t quickest_ns[CHECK_KIND_COUNT];
    bool has_moved;
    cpu_set_t processors; /* ours, before that */
};

struct interrupt {
    int id;
    int call_file;  /* from procfs_open_call; -1 to open it each time */
    bool is_seized; /* or else that is done once it looks safe */
    bool is_wary;
    bool only_if_running;
    bool has_been_in_call;   /* is set when it is found in such a call, or may be */
    struct thread_code code; /* is filled in when it is needed */
    int processor;           /* its own, with ON_OTHER_PROCESSOR */
};

enum interrupt_result {
    INTERRUPTED,
    LEFT_BLOCKED, /* in a call that an interrupt would cut short, unless `only_if_running` */
    LEFT_RUNNING, /* it may be in such a call */
    ON_OTHER_PROCESSOR,
    NOT_SEIZED,
};

enum interrupt_result interrupt_if_harmless(struct interrupter *interrupter,
                                            struct interrupt *interrupt);

/* The same, after moving to the thread's processor. It is not wary if we may not run there. */
enum interrupt_result interrupt_warily(struct interrupter *interrupter,
                                       struct interrupt *interrupt);

/* Whether a thread that is running may be in a call that an interrupt would cut short. */
bool may_be_in_call(struct interrupter *interrupter, struct interrupt *interrupt);

/* To its `processor`. False if we may not run there. */
bool interrupter_move_to(struct interrupter *interrupter, const struct interrupt *interrupt);
void interrupter_move_back(struct interrupter *interrupter);

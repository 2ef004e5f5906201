/* Stops all the threads that can be stopped without harm. Only the thread that traces uses it. */
#pragma once

#include "target/process/interrupter.h"
#include "target/process/sleepers.h"

/* A thread that has not been stopped yet. */
struct loose_thread {
    struct interrupt interrupt;
    bool is_running;
    bool is_interrupted;
};

typedef ARRAY_OF(struct loose_thread) loose_threads;

/* Set the first three, and zero the rest. */
struct stopper {
    struct interrupter interrupter;
    struct sleepers *sleepers;
    struct stop_options options;
    struct error error;
    size_t thread_count; /* of the target's threads, those that are ours: the others follow them */
    loose_threads pending;
    loose_threads spared; /* by ascending id. Those that do not run are also among the sleepers */
    ARRAY_OF(int) call_files;
    uint64_t began_us, deadline_us, moving_us;
    bool main_thread_exited; /* it stays listed */
    bool thread_vanished;    /* during the last scan, so it may have started one that we missed */
};

/* Lists as the target's threads those that it stops, and then those that it leaves running. */
bool stopper_stop_all(struct stopper *stopper);

/* Releases those that may run. */
void stopper_let_run(struct stopper *stopper);

/* Interrupts the spared threads that are back from their calls. False if none ever can be. */
bool stopper_catch_returning(struct stopper *stopper);

/* Sets the target's `late_cut`, from the threads that the above has interrupted. */
void stopper_note_late_cut(struct stopper *stopper);

void stopper_deinit(struct stopper *stopper);

/*
 * Signals that would end or suspend us take effect only once the JVM is released. An ending signal
 * sets a flag that cancels the work in hand; a suspending one stays blocked during a hold.
 */
#pragma once

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

void signals_init(void);

/* Nonzero once SIGINT, SIGTERM, SIGHUP or SIGPIPE has arrived. */
const atomic_int *signals_cancel_flag(void);
bool signals_cancelled(void);

/* Sets the flag as SIGINT would. */
void signals_interrupt(void);

/* Clears the flag if only SIGINT has set it. */
bool signals_take_interrupt(void);

/* Clears the flag, and returns the signal that had set it, or 0. */
int signals_take_ending(void);

/* If the flag is set, ends the process by that signal, as its parent expects. */
void signals_end_if_cancelled(void);

/* Both may be repeated. A suspension that was asked for meanwhile happens within the second. */
void signals_defer_suspension(void);
void signals_allow_suspension(void);

enum wake {
    WAKE_INPUT, /* a read will not block */
    WAKE_SUSPENSION,
    WAKE_OTHER, /* the deadline, or any other signal */
};

#define NO_DEADLINE UINT64_MAX

/* `fd` may be -1. The deadline is on the clock of monotonic_us(). */
enum wake signals_wait(int fd, uint64_t deadline_us);

/* What the kernel says of a signal. Numbers and codes are the same on all targets. */
#pragma once

#include "base/cursor.h"

/* How much of a siginfo_t is read. */
#define SIGNAL_INFO_SIZE 32

struct signal_info {
    int number;       /* 0 if there is no signal */
    bool has_code;    /* else nothing but the number is known */
    int code;         /* si_code, which says which of the rest mean anything */
    bool is_inferred; /* from an instruction that must have faulted; it then has no code */
    uint64_t address;
    bool has_sender;
    int sender_pid; /* 0 for one outside the target's PID namespace */
    uint32_t sender_uid;
    int system_call; /* for SIGSYS */
};

/* Its number is 0 if the bytes are too few. */
struct signal_info signal_info_read(struct cursor siginfo);

/* "SIGSEGV", for the signals whose default action is to dump core. Else NULL. */
const char *fatal_signal_name(int number);

/* "SEGV_MAPERR", or NULL. */
const char *signal_code_name(const struct signal_info *signal);

/* By a process or a timer, and so not caused by the instruction that it interrupted. */
static inline bool signal_was_sent(const struct signal_info *signal) {
    return signal->has_code && signal->code <= 0;
}

/* Whether the instruction at the pc caused it. */
bool signal_is_fault(const struct signal_info *signal);

/* A general protection fault has none: si_addr is then 0, whatever the pointer was. */
bool signal_has_address(const struct signal_info *signal);

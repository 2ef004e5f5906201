#include "hotspot/states.h"

#include <stddef.h>

const char *vm_state_name(enum vm_state state) {
    static const char *const NAMES[] = {NULL,
                                        "_thread_uninitialized",
                                        "_thread_new",
                                        "_thread_new_trans",
                                        "_thread_in_native",
                                        "_thread_in_native_trans",
                                        "_thread_in_vm",
                                        "_thread_in_vm_trans",
                                        "_thread_in_Java",
                                        "_thread_in_Java_trans",
                                        "_thread_blocked",
                                        "_thread_blocked_trans"};
    return NAMES[state];
}

const char *os_state_name(enum os_state state) {
    static const char *const NAMES[] = {NULL,
                                        "allocated",
                                        "initialized",
                                        "runnable",
                                        "waiting for monitor entry",
                                        "waiting on condition",
                                        "in Object.wait()",
                                        "at breakpoint",
                                        "sleeping",
                                        "zombie"};
    return NAMES[state];
}

const char *java_state_name(enum java_state state) {
    static const char *const NAMES[] = {NULL,      "NEW",           "RUNNABLE",  "BLOCKED",
                                        "WAITING", "TIMED_WAITING", "TERMINATED"};
    return NAMES[state];
}

const char *state_detail_name(enum state_detail detail) {
    static const char *const NAMES[] = {NULL, "sleeping", "parking", "on object monitor"};
    return NAMES[detail];
}

const char *nmethod_state_name(enum nmethod_state state) {
    static const char *const NAMES[] = {NULL, "not installed", "in use", "not entrant", "dead"};
    return NAMES[state];
}

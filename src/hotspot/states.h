/* The states of threads and of compiled methods. 0 is unknown, and its name is NULL. */
#pragma once

/* JavaThreadState in globalDefinitions.hpp. */
enum vm_state {
    VM_STATE_UNKNOWN,
    VM_UNINITIALIZED,
    VM_NEW,
    VM_NEW_TRANS,
    VM_IN_NATIVE,
    VM_IN_NATIVE_TRANS,
    VM_IN_VM,
    VM_IN_VM_TRANS,
    VM_IN_JAVA,
    VM_IN_JAVA_TRANS,
    VM_BLOCKED,
    VM_BLOCKED_TRANS,
};

/* ThreadState in osThreadBase.hpp. HotSpot keeps it only as a hint. */
enum os_state {
    OS_STATE_UNKNOWN,
    OS_ALLOCATED,
    OS_INITIALIZED,
    OS_RUNNABLE,
    OS_MONITOR_WAIT,
    OS_CONDVAR_WAIT,
    OS_OBJECT_WAIT,
    OS_BREAKPOINTED,
    OS_SLEEPING,
    OS_ZOMBIE,
};

/* java.lang.Thread.State */
enum java_state {
    JAVA_STATE_UNKNOWN,
    JAVA_NEW,
    JAVA_RUNNABLE,
    JAVA_BLOCKED,
    JAVA_WAITING,
    JAVA_TIMED_WAITING,
    JAVA_TERMINATED,
};

/* JavaThreadStatus in javaThreadStatus.hpp, which gives both a state and its detail. */
enum java_status {
    STATUS_NEW,
    STATUS_RUNNABLE,
    STATUS_SLEEPING,
    STATUS_WAITING,
    STATUS_TIMED_WAITING,
    STATUS_PARKED,
    STATUS_TIMED_PARKED,
    STATUS_BLOCKED,
    STATUS_TERMINATED,
    STATUS_COUNT,
};

enum state_detail { DETAIL_NONE, DETAIL_SLEEPING, DETAIL_PARKING, DETAIL_ON_MONITOR };

enum nmethod_state {
    NMETHOD_STATE_UNKNOWN,
    NMETHOD_NOT_INSTALLED,
    NMETHOD_IN_USE,
    NMETHOD_NOT_ENTRANT,
    NMETHOD_DEAD,
};

const char *vm_state_name(enum vm_state state);           /* "_thread_blocked" */
const char *os_state_name(enum os_state state);           /* "waiting on condition" */
const char *java_state_name(enum java_state state);       /* "TIMED_WAITING" */
const char *state_detail_name(enum state_detail detail);  /* "on object monitor" */
const char *nmethod_state_name(enum nmethod_state state); /* "not entrant" */

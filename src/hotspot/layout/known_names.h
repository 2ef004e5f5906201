/*
 * The names by which a walk or a diagnosis recognises the JDK's own code. A release that changes
 * one gives no warning. A PREFIX begins a name, and a PART may lie anywhere in it.
 */
#pragma once

#include <stdbool.h>
#include <string.h>

/* Java methods, as a frame names them */
#define NAME_CONTINUATION_RUN "jdk.internal.vm.Continuation.run"
#define NAME_CONTINUATION_ENTER "jdk.internal.vm.Continuation.enter"
#define NAME_CONTINUATION_ENTER_SPECIAL "jdk.internal.vm.Continuation.enterSpecial"
#define NAME_CONTINUATION_YIELD "jdk.internal.vm.Continuation.doYield"
#define NAME_CONTINUATION_YIELD_CALLER "jdk.internal.vm.Continuation.yield0"
#define PREFIX_OBJECT_WAIT "java.lang.Object.wait" /* wait or wait0 */
#define PREFIX_VIRTUAL_TIMED_PARK "java.lang.VirtualThread.parkNanos"
#define PREFIX_WAIT_FOR_REFERENCES "java.lang.ref.Reference.waitForReferencePendingList"
#define PREFIX_WAIT_FOR_UNBLOCKED "java.lang.VirtualThread.takeVirtualThreadListToUnblock"

/* A class, and a method without its class */
#define NAME_CONTINUATION_CLASS "jdk/internal/vm/Continuation"
#define NAME_PREEMPTIBLE_WAIT "wait0"
#define PART_HIDDEN_CLASS "+0x" /* before its address, where Java has "/0x" */

/* The interpreter's codelets */
#define PART_METHOD_ENTRY "method entry point" /* one for each kind of method */
#define PART_RETURN_ENTRIES "entry points"     /* where calls and deoptimisations return to */
#define PART_DEOPT_ENTRIES "deoptimization entry points"
#define NAME_EXCEPTION_CODELET "exception handling"

/* Threads */
#define NAME_VM_THREAD "VM Thread"
#define NAME_PLAIN_JAVA_THREAD "Reference Handler" /* in every release, not of a subclass */

/* Functions of libjvm */
#define PREFIX_CLASS_INITIALIZATION "InstanceKlass::initialize_impl"
#define PREFIX_HANDSHAKE_REQUEST "Handshake::execute"
#define PREFIX_HANDSHAKE_OPERATION "VM_Handshake"
#define PREFIX_VM_THREAD_FUNCTION "VMThread::"
#define PREFIX_SAFEPOINT_FUNCTION "SafepointSynchronize::"

/* Functions of the C library, under which the VM's threads wait */
#define PREFIX_CONDITION_WAIT "pthread_cond_"

/* C1's stub, or C2's. */
static inline bool is_locking_stub(const char *name) {
    return strstr(name, "monitorenter") || strstr(name, "monitor_locking");
}

static inline bool is_unwinding_stub(const char *name) {
    return strcasestr(name, "exception") || strstr(name, "rethrow") || strstr(name, "BarrierExc");
}

/* Of the continuation stubs: the one that thaws a caller, and the one that thaws the top. */
static inline bool is_return_barrier(const char *name) {
    return strcasestr(name, "barrier");
}

static inline bool is_thawing_stub(const char *name) {
    return strstr(name, "thaw") || is_return_barrier(name);
}

/* Functions of libjvm that a thaw calls only before it changes the continuation's tail. */
static inline bool is_early_in_thaw(const char *name) {
    return strstr(name, "::requires_barriers") || strstr(name, "::relativize_derived_pointers") ||
           strstr(name, "::StackChunkFrameStream(");
}

/* C1's handlers are not told where the exception came from, so its stub leaves that register be. */
static inline bool passes_exception_pc(const char *name) {
    return !strstr(name, "handle_exception_from_callee");
}

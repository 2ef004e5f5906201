/* The stacks of a JVM's threads at one instant. Strings are as in hotspot/descriptions.h. */
#pragma once

#include <stddef.h>
#include <time.h>

#include "arch/registers.h"
#include "hotspot/descriptions.h"
#include "target/signal_info.h"

enum frame_kind {
    FRAME_INTERPRETED,
    FRAME_COMPILED,
    FRAME_INLINED, /* Java, inlined into the next FRAME_COMPILED */
    FRAME_JAVA,    /* only in a group of threads, which differ in the kind */
    FRAME_STUB,
    FRAME_NATIVE,
    FRAME_SIGNAL,
    FRAME_KERNEL,
    FRAME_UNKNOWN, /* a pc that belongs to nothing, or with pc 0 a gap of missing frames */
};

/* A place in the code. Frames at the same place usually share one site. */
struct site {
    enum frame_kind kind;
    /* "pkg.Class.method", a demangled symbol or a stub. NULL for native code without a symbol. */
    const char *name;
    const char *file; /* may be NULL */
    int line;         /* 0 if unknown */
    const char *note; /* for FRAME_UNKNOWN, what is unknown and why */

    /* Java frames */
    const struct java_method *method;
    const struct nmethod_info *nmethod; /* compiled and inlined frames */
    int bci;                            /* -1 if unknown, and in a native method */

    /* Native and signal frames */
    const char *module;     /* "libc.so.6"; may be NULL */
    uint64_t module_offset; /* of the pc, as addr2line wants it */
    uint64_t name_offset;   /* of the pc from the symbol */
    bool inlined;           /* native code inlined into the next frame */
    bool offsets_differ;    /* between the threads of a group */
};

struct frame {
    uint64_t pc, sp;
    const struct site *site;
    uint32_t
        return_offset; /* from sp to its return address, if it is a fully built Java frame; or 0 */
    bool guessed;      /* found by an assumption, such as a frame pointer or a tail call */
    bool approximate;  /* between safepoints: bci, line and inlining are the nearest on record */
    bool deoptimized;  /* still compiled, but it will continue in the interpreter */
};

enum lock_state {
    LOCK_HELD,
    LOCK_ELIMINATED, /* the compiler saw no need to take it */
    /* The rest are what a thread waits for. */
    LOCK_ENTERING,
    LOCK_WAITED_ON,
    LOCK_REENTERING, /* at the end of Object.wait */
    LOCK_PARKED_FOR,
    LOCK_CLASS_INIT, /* the object has only a type: the class */
};

struct frame_lock {
    size_t frame; /* its index */
    enum lock_state state;
    struct java_object object;
};

enum variable_state {
    VARIABLE_KNOWN,
    VARIABLE_OPTIMIZED_AWAY,
    VARIABLE_ELIMINATED, /* an object that was never made: it has a class, but no address */
    VARIABLE_UNKNOWN,
};

struct variable_value {
    const struct java_variable *variable;
    enum variable_state state;
    struct java_value value;
    const char *note; /* why it is unknown or in doubt, or why there are no members */
    const struct variable_value *members; /* the fields or elements of an eliminated object */
    size_t member_count;
    const struct value_tree *preview; /* of a collection, a box or the like; may be NULL */
};

struct frame_locals {
    struct variable_value *items; /* by slot */
    size_t count;
    const char *unknown; /* why not even the variables are known, or NULL */
};

enum stop_reason {
    STOP_NOT_WALKED,
    STOP_ROOT,
    STOP_GAP, /* it reached the root, but frames are missing on the way */
    STOP_NO_UNWIND_INFO,
    STOP_UNREADABLE,
    STOP_BAD_FRAME,
    STOP_IN_TRANSITION,
    STOP_NO_REGISTERS,
    STOP_LIMIT,
};

/* A word that JSON and the library promise to keep. NULL for STOP_NOT_WALKED. */
const char *stop_reason_name(enum stop_reason reason);

struct thread_stack {
    const char *name;               /* the Java name, else the VM's, else the kernel's */
    int nid;                        /* the kernel's thread id, as this process sees it */
    int namespace_nid;              /* the id inside the JVM's PID namespace, or 0 if the same */
    const struct java_thread *java; /* NULL for GC, VM and plain native threads */
    const struct frame *frames;     /* innermost first */
    size_t frame_count;
    bool complete; /* every frame down to the thread's first is there */
    enum stop_reason stop_reason;
    const char *stop_detail; /* if not complete, a sentence that says why */
    uint64_t cpu_ns;         /* 0 if unknown, or not asked for */
    bool did_not_stop;
    bool is_of_unknown_kind;  /* an hs_err file does not say whether it is a Java thread */
    bool has_ended;           /* without detaching, so the JVM still lists it */
    bool lacks_frozen_frames; /* a gap stands for those of a virtual thread */

    /* If it carries a virtual thread */
    size_t virtual_frame_count; /* the innermost frames, which are that thread's and not its own */
    const char *pinned;         /* why that cannot be unmounted, or NULL */

    /* If locks were asked for */
    const struct frame_lock *locks; /* innermost first */
    size_t lock_count;
    const struct frame_lock *wait;    /* one of those, or NULL */
    struct awaited awaited;           /* more about it */
    const struct thread_stack *taker; /* the first in its queue, if it is free; may be NULL */
    const struct thread_stack *owner; /* of that, once it has been diagnosed; may be NULL */

    /* If it has been diagnosed */
    struct resource *resource; /* what it waits for, whether that is a lock or not; may be NULL */
    bool has_timeout;          /* on that wait, or an interrupt that ends it */
    struct io_wait *io;        /* its descriptor, if that is what it waits for */

    const struct frame_locals *locals; /* one for each frame, if they were asked for; else NULL */
    const size_t *frame_numbers;       /* with those, if frames have been left out; else NULL */

    /* If details were asked for */
    const struct thread_times *times; /* NULL in a core */
    uint64_t vm_record;               /* of a thread that is not a JavaThread; 0 if unknown */
    enum os_state vm_os_state;        /* what that says, as `os_state` does */
};

/* The thread whose Java code it runs: any that it carries, else itself. NULL for a VM thread. */
static inline const struct java_thread *acting_thread(const struct thread_stack *thread) {
    return thread->java && thread->java->mounted ? thread->java->mounted : thread->java;
}

static inline const char *acting_name(const struct thread_stack *thread) {
    return (thread->java && thread->java->mounted ? thread->java->mounted->name : thread->name)
               ?: "";
}

/* In the fullest words that there are. NULL if it is complete. */
static inline const char *why_incomplete(const struct thread_stack *thread) {
    return thread->complete ? NULL : thread->stop_detail ?: stop_reason_name(thread->stop_reason);
}

static inline bool has_frame_named(const struct thread_stack *thread, const char *prefix) {
    for (size_t i = 0; i < thread->frame_count; i++)
        if (starts_with(thread->frames[i].site->name ?: "", prefix))
            return true;
    return false;
}

struct jvm_summary {
    int pid;
    const char *version; /* "21.0.10+7" */
    const char *arch;    /* "x86_64" or "aarch64" */
    const struct layout *layout;
};

struct crash {
    struct signal_info signal;  /* the original one, and not the abort that followed it */
    struct registers registers; /* where that struck; the pc is 0 if unknown */
    bool is_from_outside;       /* another process sent it */

    size_t frame; /* the place of those registers, as an index; any before it are of its handler */
    const struct thread_stack *thread;
};

struct dump {
    const struct crash *crash; /* NULL unless it is a crash core; its thread is then the first */
    const struct jvm_summary *jvm;
    bool has_pause;                     /* false if this dump did not stop the target itself */
    uint64_t pause_us;                  /* the total, if it was stopped more than once */
    const struct thread_stack *threads; /* Java threads first, each group by ascending id */
    size_t thread_count;
    const struct diagnosis *diagnosis; /* NULL unless that was asked for */
    uint64_t thread_list;              /* the address of the VM's, or 0 */
    struct timespec time;              /* 0 if unknown */
    bool is_of_core;
    bool is_time_of_file;                    /* when that was last written */
    bool is_of_hs_err;                       /* it has only the thread that crashed */
    size_t hidden_idle, hidden_without_java; /* threads that have been left out */
};

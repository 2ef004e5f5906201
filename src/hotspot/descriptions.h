/*
 * Plain descriptions of HotSpot's things, as results carry them. Strings are as base/text.h makes
 * them, and may hold control characters. A NULL string or a zero id is unknown.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/util.h"
#include "hotspot/states.h"

struct java_method {
    uint64_t address;        /* the Method* */
    uint64_t class_address;  /* the Klass* */
    const char *name;        /* "java.lang.Thread.sleep" */
    const char *class_name;  /* "java/lang/Thread" */
    const char *method_name; /* "sleep" */
    const char *signature;   /* "(J)V" */
    const char *source_file; /* "Thread.java"; may be NULL */
    const char *module;      /* "java.base@21.0.1", if that was asked for; may be NULL */
    uint32_t access_flags;   /* as in a class file */
    bool is_native;
    uint64_t pool; /* with the next, it tells this method from one that takes its place */
    uint16_t name_index;
    struct range bytecodes;
    struct range line_table; /* at most; empty if there is none */
};

struct nmethod_info {
    const struct java_method *method; /* NULL once its class is unloaded */
    const char *compiler;             /* "C1", "C2" or "JVMCI"; NULL for a native wrapper */
    enum nmethod_state state;
    int tier; /* 0 for a native wrapper */
    int compile_id;
    bool is_native_wrapper;
    bool is_osr;
    int osr_bci;
    struct range oops;
};

struct blob_info {
    struct range whole; /* begins at the CodeBlob* */
    struct range content, code, data;
    const char *name;                   /* HotSpot's own: "nmethod", "I2C/C2I adapters", ... */
    uint64_t frame_bytes;               /* 0 if it has no fixed frame */
    const struct nmethod_info *nmethod; /* NULL for any other blob */
};

/* What the VM notes of a compiled frame before it replaces it. Zeros if that cannot be read. */
struct deoptimization {
    uint64_t pc, caller_pc, caller_sp, caller_fp;
};

struct java_object {
    uint64_t address; /* 0 if unknown, or if the compiler never made it */
    uint64_t word;    /* under ZGC, what a frame held for it; else 0 */
    const char *type; /* "java.lang.Object" or "java.lang.Class for com.acme.Cache"; may be NULL */
};

struct java_value {
    char type;     /* as a signature begins, but 'L' for an array too */
    uint64_t bits; /* an integer extended to 64 bits, a float's or a double's bits, or an address */

    /* Of a reference that is not null */
    const char *class_name; /* "java/lang/String" or "[I"; NULL if no object is there */
    const char *text;       /* of a String, or the name of the class that a Class stands for */
    bool is_cut;            /* the String is longer than `text` */
    uint32_t length;        /* of an array */
};

enum variable_role { ROLE_THIS, ROLE_ARGUMENT, ROLE_LOCAL, ROLE_FIELD, ROLE_ELEMENT };

struct java_variable {
    enum variable_role role;
    unsigned index;        /* its slot, or that of an element */
    const char *name;      /* may be NULL */
    const char *signature; /* begins with its type's descriptor */
};

enum owner_kind {
    OWNER_NONE,
    OWNER_UNKNOWN,
    OWNER_ANONYMOUS,  /* whichever thread has the object among its locks */
    OWNER_BY_ADDRESS, /* of its JavaThread, or in its stack */
    OWNER_BY_ID,      /* its Java id */
    OWNER_EXITED,     /* the same, of a thread that has ended */
};

struct lock_owner {
    enum owner_kind kind;
    uint64_t value;
};

enum wait_kind { WAITS_FOR_NOTHING, WAITS_TO_ENTER, WAITS_FOR_NOTIFY, WAITS_PARKED };

/* What a thread's own records say that it waits for. */
struct awaited {
    enum wait_kind kind;
    bool is_lock; /* a monitor, or a synchroniser that can have an owner */
    uint64_t monitor;
    uint64_t object, klass; /* 0 while a collection hides them */
    struct lock_owner owner;
    int64_t next_taker; /* the Java id of the first in a free synchroniser's queue, or 0 */
};

/* A platform thread. Of a virtual one, only what its Thread object says is set. */
struct java_thread {
    uint64_t address;      /* the JavaThread*, which jstack calls tid */
    uint64_t object_root;  /* what the record holds to refer to its Thread object */
    uint64_t current_root; /* the same for the thread that it runs, which may be a virtual one */
    uint64_t object;       /* its Thread object, or 0 */
    int os_id;             /* the thread id in the JVM's own PID namespace */
    const char *name;      /* NULL if its Thread object could not be read */
    int64_t java_id;       /* Thread.getId() */
    int priority;          /* 0 if unknown, and then so is `daemon` */
    bool daemon;
    enum java_state state;
    enum state_detail state_detail;
    enum vm_state vm_state;
    enum os_state os_state;
    bool is_deoptimizing;
    bool is_virtual;
    bool awaits_carrier; /* it is virtual, unmounted and ready to run */
    bool is_in_transit;  /* it is virtual, and has a carrier that does not show it */
    bool is_overdue;     /* it runs, although the VM has asked it to stop */
    struct awaited awaited;
    const struct java_thread *mounted; /* the virtual thread that it carries, or NULL */
    const struct frozen_stack *frozen; /* that thread's frames in the heap */
    struct deoptimization deoptimization;
    struct range stack;
    uint64_t last_java_sp, last_java_fp, last_java_pc; /* its frame anchor; sp is 0 if not set */
    uint64_t exception_pc; /* where an exception left a frame, while a stub looks for a handler */
};

/*
 * Plain descriptions of HotSpot's things, as results carry them. Strings are valid UTF-8, but they
 * come from the target and may hold control characters. A NULL string or a zero id is unknown.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/util.h"

struct java_method {
    uint64_t address;        /* the Method* */
    uint64_t class_address;  /* the Klass* */
    const char *name;        /* "java.lang.Thread.sleep" */
    const char *class_name;  /* "java/lang/Thread" */
    const char *method_name; /* "sleep" */
    const char *signature;   /* "(J)V" */
    const char *source_file; /* "Thread.java"; may be NULL */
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
    const char *state;                /* "in use", "not entrant", "not installed" or "dead" */
    int tier;                         /* 0 for a native wrapper */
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

struct java_thread {
    uint64_t address;     /* the JavaThread*, which jstack calls tid */
    uint64_t object_root; /* what the record holds to refer to its Thread object */
    int os_id;            /* the thread id in the JVM's own PID namespace */
    const char *name;     /* NULL if its Thread object could not be read */
    int64_t java_id;      /* Thread.getId() */
    int priority;         /* 0 if unknown, and then so is `daemon` */
    bool daemon;
    const char *state;        /* a Thread.State: "TIMED_WAITING"; may be NULL */
    const char *state_detail; /* "sleeping", "parking" or "on object monitor"; may be NULL */
    const char *vm_state;     /* "_thread_blocked" */
    const char *os_state;     /* as in a jstack header: "waiting on condition", "runnable", ... */
    bool is_deoptimizing;
    struct deoptimization deoptimization;
    struct range stack;
    uint64_t last_java_sp, last_java_fp, last_java_pc; /* its frame anchor; sp is 0 if not set */
};

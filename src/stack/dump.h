/* The stacks of a JVM's threads at one instant. Strings are as in hotspot/descriptions.h. */
#pragma once

#include <stddef.h>

#include "hotspot/descriptions.h"

enum frame_kind {
    FRAME_INTERPRETED,
    FRAME_COMPILED,
    FRAME_INLINED, /* Java, inlined into the next FRAME_COMPILED */
    FRAME_STUB,
    FRAME_NATIVE,
    FRAME_SIGNAL,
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
};

struct frame {
    uint64_t pc, sp;
    const struct site *site;
    bool guessed;     /* found by an assumption, such as a frame pointer or a tail call */
    bool approximate; /* between safepoints: bci, line and inlining are the nearest on record */
    bool deoptimized; /* still compiled, but it will continue in the interpreter */
};

struct thread_stack {
    const char *name;               /* the Java name, else the VM's, else the kernel's */
    int nid;                        /* the kernel's thread id, as this process sees it */
    int namespace_nid;              /* the id inside the JVM's PID namespace, or 0 if the same */
    const struct java_thread *java; /* NULL for GC, VM and plain native threads */
    const struct frame *frames;     /* innermost first */
    size_t frame_count;
    bool complete;           /* every frame down to the thread's first is there */
    const char *stop_reason; /* "root" if complete, else a short stable word such as "gap" */
    const char *stop_detail; /* if not complete, a sentence that says why */
};

struct jvm_summary {
    int pid;
    const char *version; /* "21.0.10+7" */
    const char *arch;    /* "x86_64" or "aarch64" */
};

struct crash {
    const char *signal; /* "SIGSEGV": the original fault, not the abort that followed it */
    bool has_address;
    uint64_t address;
    uint64_t pc; /* 0 if unknown */
    const struct thread_stack *thread;
};

struct dump {
    const struct crash *crash; /* NULL unless it is a crash core; its thread is then the first */
    const struct jvm_summary *jvm;
    bool has_pause;                     /* false if this dump did not stop the target itself */
    uint64_t pause_us;                  /* the total, if it was stopped more than once */
    const struct thread_stack *threads; /* Java threads first, each group by ascending id */
    size_t thread_count;
};

/*
 * libjhsdb: mixed Java and native stacks of a HotSpot JVM, live or from a core, and what any of its
 * addresses is. Link with `pkg-config --cflags --libs jhsdb`.
 *
 * A function that can fail returns NULL, and then sets `*error` unless `error` is NULL.
 * One thread at a time may use a target. Dumps, classifications and errors never change, and each
 * lasts until it is freed, even after its target is closed. All that it gives out lasts as long.
 * Strings are UTF-8 but come from the JVM, so escape their control characters to print them.
 * Later releases may add values to any enum.
 */
#ifndef JHSDB_JHSDB_H
#define JHSDB_JHSDB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JHSDB_VERSION "0.1.0"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct jhsdb_error jhsdb_error;
typedef struct jhsdb_target jhsdb_target;
typedef struct jhsdb_dump jhsdb_dump;
typedef struct jhsdb_thread jhsdb_thread;
typedef struct jhsdb_frame jhsdb_frame;
typedef struct jhsdb_finding jhsdb_finding;
typedef struct jhsdb_classification jhsdb_classification;
typedef struct jhsdb_location jhsdb_location;

/* Errors */

typedef enum {
    JHSDB_ERROR_SYSTEM = 1, /* any other failure */
    JHSDB_ERROR_NO_MEMORY = 2,
    JHSDB_ERROR_BAD_INPUT = 3,
    JHSDB_ERROR_NO_TARGET = 4,   /* no such process or file, or the JVM has exited */
    JHSDB_ERROR_PERMISSION = 5,  /* also while another debugger traces it */
    JHSDB_ERROR_NOT_HOTSPOT = 6, /* not a JVM, or another kind */
    JHSDB_ERROR_NOT_READY = 7,   /* the JVM is still starting: try again */
    JHSDB_ERROR_UNSUPPORTED = 8,
    JHSDB_ERROR_BAD_DATA = 9 /* its memory or its core is damaged */
} jhsdb_error_code_t;

jhsdb_error_code_t jhsdb_error_code(const jhsdb_error *error);
/* One sentence without a full stop, which names the cause and any remedy. */
const char *jhsdb_error_message(const jhsdb_error *error);
/* Like the other functions that free or close, it accepts NULL. */
void jhsdb_error_free(jhsdb_error *error);

/* Targets. Opening one does not stop the JVM, and it is not traced between calls. */

jhsdb_target *jhsdb_open_process(int pid, jhsdb_error **error);
/* `exe` is the program if it has moved, and `sysroot` a copy of the core's file system; or NULL. */
jhsdb_target *jhsdb_open_core(const char *path, const char *exe, const char *sysroot,
                              jhsdb_error **error);
void jhsdb_close(jhsdb_target *target);

/*
 * The oldest warning not yet taken, such as that a core is truncated, or NULL. Any call on the
 * target can add some. The text lasts until the target is closed.
 */
const char *jhsdb_take_warning(jhsdb_target *target);

/* Stacks */

/* Every thread at one instant. A live JVM is stopped for milliseconds, and runs again on return. */
jhsdb_dump *jhsdb_capture(jhsdb_target *target, jhsdb_error **error);
void jhsdb_dump_free(jhsdb_dump *dump);

/* NULL past the last. A thread that crashed comes first, then Java threads, then the others. */
const jhsdb_thread *jhsdb_dump_thread(const jhsdb_dump *dump, size_t index);

/* The kernel's id for it. */
int jhsdb_thread_id(const jhsdb_thread *thread);
/* Never NULL. */
const char *jhsdb_thread_name(const jhsdb_thread *thread);
/* A Thread.State, such as "TIMED_WAITING". NULL if it is unknown, or not a Java thread. */
const char *jhsdb_thread_state(const jhsdb_thread *thread);
/* A sentence that says why frames are missing, or NULL if every frame is there. */
const char *jhsdb_thread_why_incomplete(const jhsdb_thread *thread);
/* The innermost is 0. NULL past the last. */
const jhsdb_frame *jhsdb_thread_frame(const jhsdb_thread *thread, size_t index);

typedef enum {
    JHSDB_FRAME_UNKNOWN = 0, /* a pc that belongs to nothing; with pc 0, a gap of missing frames */
    JHSDB_FRAME_INTERPRETED = 1,
    JHSDB_FRAME_COMPILED = 2,
    JHSDB_FRAME_INLINED = 3, /* Java, inlined into the next compiled frame */
    JHSDB_FRAME_STUB = 4,
    JHSDB_FRAME_NATIVE = 5,
    JHSDB_FRAME_SIGNAL = 6
} jhsdb_frame_kind_t;

jhsdb_frame_kind_t jhsdb_frame_kind(const jhsdb_frame *frame);
/* The same as a word, such as "compiled". */
const char *jhsdb_frame_kind_name(const jhsdb_frame *frame);
uint64_t jhsdb_frame_pc(const jhsdb_frame *frame);
/* "package.Class.method", a stub's name or a demangled symbol. NULL if unknown. */
const char *jhsdb_frame_name(const jhsdb_frame *frame);
/* The library of a native or signal frame, such as "libc.so.6"; else NULL. */
const char *jhsdb_frame_module(const jhsdb_frame *frame);
/* The source position: NULL and 0 if unknown. */
const char *jhsdb_frame_file(const jhsdb_frame *frame);
int jhsdb_frame_line(const jhsdb_frame *frame);
/* It was found by an assumption that could be checked only in part, such as a frame pointer. */
bool jhsdb_frame_is_guessed(const jhsdb_frame *frame);
/* Its pc lies between safepoints, so its line and inlining are the nearest on record. */
bool jhsdb_frame_is_approximate(const jhsdb_frame *frame);

/* Findings */

/*
 * As jhsdb_capture, but it also says what keeps threads from running. To prove what it finds, it
 * may stop a live JVM again, or wait for a moment while the JVM runs.
 */
jhsdb_dump *jhsdb_capture_with_findings(jhsdb_target *target, jhsdb_error **error);

/* The worst is 0. NULL past the last. A dump from jhsdb_capture has none. */
const jhsdb_finding *jhsdb_dump_finding(const jhsdb_dump *dump, size_t index);
/* Why there may be deadlocks that no finding tells of, or NULL if the search saw everything. */
const char *jhsdb_dump_why_search_incomplete(const jhsdb_dump *dump);

typedef enum {
    JHSDB_SEVERITY_NOTE = 1,    /* worth knowing, and normal in a healthy JVM */
    JHSDB_SEVERITY_SUSPECT = 2, /* likely; the evidence says what is not known */
    JHSDB_SEVERITY_PROBLEM = 3  /* proved from the JVM's state */
} jhsdb_severity_t;

jhsdb_severity_t jhsdb_finding_severity(const jhsdb_finding *finding);
/* The same as a word, such as "problem". */
const char *jhsdb_finding_severity_name(const jhsdb_finding *finding);
/* A word that never changes, such as "deadlock". Later releases may add others. */
const char *jhsdb_finding_kind_name(const jhsdb_finding *finding);
/* One line without a full stop. */
const char *jhsdb_finding_summary(const jhsdb_finding *finding);
/* Those at the cause come first. One may be a virtual thread. NULL past the last. */
const char *jhsdb_finding_thread_name(const jhsdb_finding *finding, size_t index);
/* One fact without a full stop. NULL past the last. */
const char *jhsdb_finding_evidence(const jhsdb_finding *finding, size_t index);
/* What to do about it, in whole sentences. */
const char *jhsdb_finding_next_step(const jhsdb_finding *finding);

/* Addresses */

/* Says what each address is. A live JVM is stopped as for a capture, so pass many at once. */
jhsdb_classification *jhsdb_classify(jhsdb_target *target, const uint64_t *addresses, size_t count,
                                     jhsdb_error **error);
void jhsdb_classification_free(jhsdb_classification *classification);

/* In the order of the addresses. NULL past the last. */
const jhsdb_location *jhsdb_classification_location(const jhsdb_classification *classification,
                                                    size_t index);

/* Each comment says what the location's name is. */
typedef enum {
    JHSDB_LOCATION_UNKNOWN = 0,
    JHSDB_LOCATION_NMETHOD_CODE = 1, /* the compiled method */
    JHSDB_LOCATION_NMETHOD_DATA = 2, /* the same */
    JHSDB_LOCATION_INTERPRETER = 3,  /* the codelet */
    JHSDB_LOCATION_STUB = 4,         /* the stub */
    JHSDB_LOCATION_FREE_CODE_CACHE = 5,
    JHSDB_LOCATION_NATIVE = 6,        /* the symbol */
    JHSDB_LOCATION_METHOD = 7,        /* the method of that Method* */
    JHSDB_LOCATION_KLASS = 8,         /* the class of that Klass*, such as "java/lang/String" */
    JHSDB_LOCATION_JAVA_THREAD = 9,   /* the thread of that JavaThread* */
    JHSDB_LOCATION_THREAD_STACK = 10, /* the thread */
    JHSDB_LOCATION_JAVA_HEAP = 11,
    JHSDB_LOCATION_VM_STRUCTURE = 12 /* its type; sought only among up to 1,000 addresses */
} jhsdb_location_kind_t;

jhsdb_location_kind_t jhsdb_location_kind(const jhsdb_location *location);
/* The same as a word, such as "interpreter". */
const char *jhsdb_location_kind_name(const jhsdb_location *location);
/* NULL if it has none. */
const char *jhsdb_location_name(const jhsdb_location *location);
/* In compiled or native code, the chain of inlined calls from the innermost. NULL past the last. */
const jhsdb_frame *jhsdb_location_frame(const jhsdb_location *location, size_t index);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

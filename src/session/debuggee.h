/*
 * A JVM under inspection: all that the command line needs of the engine.
 *
 * Unless it is held, the JVM runs, and each request takes its own brief stop. A result belongs to
 * the debuggee and lasts until its next dump, classify or close.
 */
#pragma once

#include <signal.h>

#include "base/error.h"
#include "locate/location.h"
#include "session/stop.h"
#include "target/core/core.h"
#include "unwind/dump.h"

enum unwinder { UNWINDER_LIBDW, UNWINDER_LIBUNWIND };

struct debuggee_options {
    int pid;                  /* unless there is a core */
    struct core_options core; /* its `path` is NULL for a process */
    unsigned stop_timeout_ms; /* how long to wait for a thread to stop; 0 means a second */
    bool native_lines;        /* load all debug information, for files, lines and inlined frames */
    /* Optional. While it is nonzero, requests release the JVM and fail with ERROR_CANCELLED. */
    const atomic_int *cancel;
};

struct dump_request {
    enum unwinder unwinder;
    bool threads_only; /* describe the threads without walking their stacks */
    bool kernel_frames;
    bool cpu_times;
    bool details; /* each thread's times and each method's module */
    bool locks;   /* without their owners; a diagnosis has them anyway */
    bool locals;  /* each Java frame's variables, for which the JVM is held throughout */
    /* Optional. Only threads that pass are walked and returned. It may see a thread twice. */
    bool (*select)(const struct thread_stack *thread, const void *context);
    const void *select_context;
};

/* Reads symbols and vmStructs. It does not stop the JVM. */
struct debuggee *debuggee_open(const struct debuggee_options *options, struct error *error);

/* The same for a target that is open already, if it is not NULL. It takes that over in any case. */
struct debuggee *debuggee_adopt(struct target *target, const struct debuggee_options *options,
                                struct error *error);

/* Releases the JVM if it is held. Accepts NULL. */
void debuggee_close(struct debuggee *debuggee);

const struct jvm_summary *debuggee_summary(const struct debuggee *debuggee);
const struct layout *debuggee_layout(struct debuggee *debuggee);

struct stop *debuggee_stop(struct debuggee *debuggee);

/* The threads of one instant. It stops a running JVM briefly, and releases it. NULL on failure. */
const struct dump *debuggee_dump(struct debuggee *debuggee, const struct dump_request *request,
                                 struct error *error);

/* One location for each address. All of them share one stop, so pass many at once. */
const struct location *debuggee_classify(struct debuggee *debuggee, const uint64_t *addresses,
                                         size_t count, struct error *error);

/* Reads all `size` bytes or fails. It needs no stop. */
bool debuggee_read(struct debuggee *debuggee, uint64_t address, void *buffer, size_t size,
                   struct error *error);

/* By linker name, demangled name or VM flag name. ERROR_NOT_FOUND if no module has it. */
bool debuggee_find_symbol(struct debuggee *debuggee, const char *name, struct symbol_address *found,
                          struct error *error);

/* By its path, or the name under which it was loaded. False unless there is exactly one. */
bool debuggee_find_library(struct debuggee *debuggee, const char *name, struct range *range,
                           const char **path);

/* Takes the oldest warning not yet taken, or NULL. Ask after opening and after each request. */
const char *debuggee_take_warning(struct debuggee *debuggee);

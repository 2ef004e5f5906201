/* Whose code a frame is in, as far as its name tells. */
#pragma once

#include "unwind/dump.h"

/* From the least interesting to the application's author, to the most. */
enum code_origin {
    ORIGIN_JDK,
    ORIGIN_LIBRARY, /* a well-known framework, library or language runtime, or a generated class */
    ORIGIN_APPLICATION,
};

/* Of "pkg.Class.method". */
enum code_origin java_code_origin(const char *method);

/* A proxy's, or a lambda class's. A lambda's body is not among them. */
bool is_generated_method(const char *method);

/* The C library and its companions. Accepts NULL. */
bool is_system_library(const char *module);

/* libjvm and the others that come with a JDK. Accepts NULL. */
bool is_jdk_library(const char *module);

/* The innermost frame that is the application's own, or NULL. */
const struct site *application_site(const struct thread_stack *thread);

/* Where a thread is best said to be: in its own code, if it has any. May be NULL. */
const struct site *telling_site(const struct thread_stack *thread);

/*
 * The bci at which the thread waits to enter a monitor, or -1 if it does not do so at that site.
 * The interpreter has already stepped past the monitorenter, and so may be on the next line.
 */
int monitor_entry_bci(const struct thread_stack *thread, const struct site *site);

/* Errors: a function that can fail returns false or NULL and fills the caller's struct error. */
#pragma once

#include <stdbool.h>

enum error_code {
    ERROR_NONE,
    ERROR_NO_MEMORY,
    ERROR_NO_TARGET,   /* no such process or file, or the process has exited */
    ERROR_PERMISSION,  /* includes a process that another debugger is tracing */
    ERROR_NOT_HOTSPOT, /* not a JVM, or another kind of JVM */
    ERROR_NOT_READY,   /* the JVM is still starting */
    ERROR_UNSUPPORTED,
    ERROR_BAD_DATA, /* unreadable or inconsistent target memory */
    ERROR_BAD_INPUT,
    ERROR_NOT_FOUND,
    ERROR_CANCELLED,
    ERROR_SYSTEM,
};

struct error {
    enum error_code code;
    /* One sentence without a final full stop. It may quote the target, so escape it to print it. */
    char message[4096];
};

/* Both return false, so that a failing function can end with `return error_set(...)`. */
bool error_set(struct error *error, enum error_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool error_no_memory(struct error *error);

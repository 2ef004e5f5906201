/* Whose work a thread does. */
#pragma once

#include "unwind/dump.h"

struct captured_thread;
struct view;

enum thread_role {
    ROLE_APPLICATION, /* in Java or in native code */
    ROLE_GC,
    ROLE_JIT,
    ROLE_VM, /* any other of the JVM's own */
    ROLE_UNKNOWN,
    ROLE_COUNT,
};

static inline bool is_jvm_role(enum thread_role role) {
    return role != ROLE_APPLICATION && role != ROLE_UNKNOWN;
}

/* It needs no symbols, and a name alone does not make a thread the JVM's. */
enum thread_role thread_role(struct view *view, const struct captured_thread *thread,
                             const char *name);

/* By the name alone, which may be cut short as the kernel's is. */
enum thread_role role_by_name(const char *name, enum thread_role otherwise);

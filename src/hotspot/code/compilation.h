/* What a compiler thread is working on. */
#pragma once

#include "hotspot/descriptions.h"

struct compilation {
    const char *compiler;    /* "C1", "C2" or "JVMCI". May be NULL */
    const char *class_name;  /* with slashes or dots. NULL if nothing is being compiled */
    const char *method_name; /* "mix" */
    bool is_osr;
    int osr_bci;
};

struct view;

/* Zeros for any other thread, and for one that is idle. */
struct compilation compilation_of(struct view *view, const struct java_thread *thread);

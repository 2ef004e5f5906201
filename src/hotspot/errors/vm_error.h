/* The error with which the VM gave up by itself (vmError.cpp). */
#pragma once

#include "base/util.h"

enum vm_error_kind {
    VM_ERROR_NONE,
    VM_ERROR_INTERNAL, /* hs_err's "Internal Error", which includes a fatal OutOfMemoryError */
    VM_ERROR_MALLOC,
    VM_ERROR_MMAP,
    VM_ERROR_MPROTECT,
    VM_ERROR_JNI, /* FatalError, or a check of -Xcheck:jni. Neither writes an hs_err file */
};

struct vm_error {
    enum vm_error_kind kind;
    /*
     * As hs_err has it: "guarantee(n > 0) failed: empty", "fatal error: OutOfMemory encountered:
     * Metaspace", or what a failed allocation was for. May be NULL.
     */
    const char *message;
    const char *file; /* of HotSpot's source, without its folders. May be NULL */
    int line;
    uint64_t size; /* of a failed allocation */
};

struct view;

/* Of VM_ERROR_NONE if the VM has reported no error, or a signal. False if there is no telling. */
bool vm_error_read(struct view *view, struct vm_error *error);

/* For a libjvm without symbols: whether the thread with that sp is reporting such an error. */
bool is_reporting_vm_error(struct view *view, uint64_t sp);

/* What the VM has printed for VM_ERROR_JNI, if that is still in this part of a stack. Or NULL. */
const char *jni_error_message(struct view *view, struct range stack);

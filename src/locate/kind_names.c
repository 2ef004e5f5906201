#include "locate/kind_names.h"

const char *frame_kind_name(enum frame_kind kind) {
    switch (kind) {
    case FRAME_INTERPRETED:
        return "interpreted";
    case FRAME_COMPILED:
        return "compiled";
    case FRAME_INLINED:
        return "inlined";
    case FRAME_JAVA:
        return "java";
    case FRAME_STUB:
        return "stub";
    case FRAME_NATIVE:
        return "native";
    case FRAME_SIGNAL:
        return "signal";
    case FRAME_KERNEL:
        return "kernel";
    case FRAME_UNKNOWN:
        break;
    }
    return "unknown";
}

const char *location_kind_name(enum location_kind kind) {
    switch (kind) {
    case LOCATION_NMETHOD_CODE:
        return "nmethod";
    case LOCATION_NMETHOD_DATA:
        return "nmethod_data";
    case LOCATION_INTERPRETER:
        return "interpreter";
    case LOCATION_STUB:
        return "stub";
    case LOCATION_FREE_CODE_CACHE:
        return "free_code_cache";
    case LOCATION_NATIVE:
        return "native";
    case LOCATION_METHOD:
        return "method";
    case LOCATION_KLASS:
        return "klass";
    case LOCATION_JAVA_THREAD:
        return "java_thread";
    case LOCATION_THREAD_STACK:
        return "thread_stack";
    case LOCATION_JAVA_HEAP:
        return "java_heap";
    case LOCATION_VM_STRUCTURE:
        return "vm_structure";
    case LOCATION_UNKNOWN:
        break;
    }
    return "unknown";
}

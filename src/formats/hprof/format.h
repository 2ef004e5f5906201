/* What the reader and the writer of HPROF share. HotSpot's heapDumper.cpp describes the format. */
#pragma once

#include "base/util.h"

#define HPROF_MAGIC "JAVA PROFILE 1.0"
#define HPROF_RECORD_HEAD_BYTES 9
#define HPROF_NO_FRAME UINT32_MAX

enum hprof_record_tag {
    HPROF_TEXT = 0x01,
    HPROF_LOAD_CLASS = 0x02,
    HPROF_FRAME = 0x04,
    HPROF_TRACE = 0x05,
    HPROF_HEAP_DUMP = 0x0c,
    HPROF_CONTROL_SETTINGS = 0x0e, /* the last of those that only the old profiling agent wrote */
    HPROF_SEGMENT = 0x1c,
    HPROF_END = 0x2c,
};

/* Of the entries in a heap dump or a segment. */
enum hprof_tag {
    HPROF_ROOT_JNI_GLOBAL = 0x01,
    HPROF_ROOT_JNI_LOCAL = 0x02,
    HPROF_ROOT_JAVA_FRAME = 0x03,
    HPROF_ROOT_NATIVE_STACK = 0x04,
    HPROF_ROOT_STICKY_CLASS = 0x05,
    HPROF_ROOT_THREAD_BLOCK = 0x06,
    HPROF_ROOT_MONITOR = 0x07,
    HPROF_ROOT_THREAD = 0x08,
    HPROF_ROOT_UNKNOWN = 0xff,
    HPROF_CLASS = 0x20,
    HPROF_INSTANCE = 0x21,
    HPROF_OBJECT_ARRAY = 0x22,
    HPROF_PRIMITIVE_ARRAY = 0x23,
};

/* The first letter of each type's signature, at the index that is its code. */
#define HPROF_TYPES "\0\0L\0ZCFDBSIJ"

static inline unsigned hprof_value_size(char type, unsigned reference_size) {
    return type == 'L'                  ? reference_size
           : type == 'J' || type == 'D' ? 8
           : type == 'I' || type == 'F' ? 4
           : type == 'S' || type == 'C' ? 2
                                        : 1;
}

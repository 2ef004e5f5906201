/* Where the VM keeps references to Java objects outside the heap. */
#pragma once

#include "vm/layout_part.h"

// clang-format off
#define HANDLE_FIELDS(X) \
    X(of_thread, REQUIRED, "JavaThread::_active_handles", "Thread::_active_handles") \
    X(used, REQUIRED, "JNIHandleBlock::_top") \
    X(next, REQUIRED, "JNIHandleBlock::_next") \
    X(globals, REQUIRED, "JNIHandles::_global_handles") \
    X(deleted, OPTIONAL, "JNIHandles::_deleted_handle") \
    X(storage, OPTIONAL, "OopStorage")

#define CONSTANTS_FIELDS(X) \
    X(cache, REQUIRED, "ConstantPool::_cache") \
    X(in_cache, OPTIONAL, "ConstantPoolCache::_resolved_references") \
    X(in_pool, OPTIONAL, "ConstantPool::_resolved_references")
// clang-format on

LAYOUT_PART(handle_layout, HANDLE_FIELDS)
LAYOUT_PART(constants_layout, CONSTANTS_FIELDS)

/* The rest is not exported, and is the same in every release that has it. All are in words. */
enum {
    CALL_WRAPPER_HANDLES = 1,
    HANDLES_PER_BLOCK = 32,
    OUTER_BLOCK_AFTER_NEXT = 2, /* the block that PushLocalFrame has hidden */
};

/* An OopStorage, and its array of blocks, begin so. */
struct storage_head {
    uint64_t name, blocks;
};

struct storage_array {
    uint64_t capacity, count, users;
};

struct storage_block {
    uint64_t slots[64];
    uint64_t used, owner;
};

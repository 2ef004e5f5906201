/* Where the VM keeps references to Java objects outside the heap. */
#pragma once

#include "hotspot/layout/class_layout.h"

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
    X(in_pool, OPTIONAL, "ConstantPool::_resolved_references") \
    X(loader, OPTIONAL, "ClassLoaderData::_class_loader")
// clang-format on

LAYOUT_PART(handle_layout, HANDLE_FIELDS)
LAYOUT_PART(constants_layout, CONSTANTS_FIELDS)

/* From JDK 11 a loader's handles include the loaders it depends on (classLoaderData.hpp). */
struct loader_handles {
    struct vm_field handles, dependencies;
};

static inline struct loader_handles loader_handles_of(const struct layout *layout) {
    struct vm_field classes = class_links_of(layout).first,
                    loader = constants_layout_of(layout)->loader;
    if (loader.is_handle)
        return (struct loader_handles){.handles = {classes.place - WORD, .size = classes.size}};
    return (struct loader_handles){.dependencies = {loader.place + WORD, .size = loader.size}};
}

/* The rest is not exported, and is the same in every release that has it. Offsets are in words. */
enum {
    CALL_WRAPPER_HANDLES = 1,   /* JavaCallWrapper::_handles in javaCalls.hpp */
    HANDLES_PER_BLOCK = 32,     /* JNIHandleBlock in jniHandles.hpp */
    OUTER_BLOCK_AFTER_NEXT = 2, /* its _pop_frame_link: the block that PushLocalFrame hid */
};

/* ChunkedHandleList::Chunk in classLoaderData.hpp. */
struct handle_chunk {
    uint64_t slots[HANDLES_PER_BLOCK];
    uint32_t used;
    uint64_t next;
};

/* How an OopStorage, its ActiveArray and a Block begin (oopStorage.hpp, oopStorage.inline.hpp). */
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

/* The code cache and the blobs in it. */
#pragma once

#include "hotspot/view.h"

enum blob_kind {
    BLOB_NMETHOD,
    BLOB_ADAPTER, /* between calling conventions, or of method handles: it moves sp */
    BLOB_DEOPTIMIZATION,
    BLOB_UPCALL,
    BLOB_CONTINUATION, /* the stubs that thaw a virtual thread */
    BLOB_OTHER,
};

struct blob {
    struct blob_info info;
    enum blob_kind kind;
    unsigned consulted_by; /* the number of a view */
    bool is_stale;         /* set by code_cache_unchanged */
    uint64_t serial;       /* how many blobs were read before it */
    uint64_t name_address;
    uint64_t header_end;
    uint64_t frame_complete; /* the first pc at which the frame is built; 0 if there is none */

    /* For an nmethod */
    uint64_t stubs_begin;
    uint64_t deopt_handlers[2];
    int64_t original_pc_offset; /* from sp, where a deoptimised frame keeps its pc */
    struct range pc_records, scopes, metadata;
    struct nmethod_info nmethod; /* its `method` is set by nmethod_method */
};

static inline const struct blob *blob_of(const struct nmethod_info *nmethod) {
    return (const struct blob *)((const char *)nmethod - offsetof(struct blob, nmethod));
}

/* Finds the code heaps and the interpreter. They stay empty if a field for them is missing. */
void code_cache_locate(struct jvm *jvm);

#define FREE_SEGMENT 0xff /* CodeHeap::free_sentinel in heap.hpp */

uint64_t committed_end(struct view *view, const struct code_heap *heap);

bool code_cache_contains(const struct view *view, uint64_t address);

/* NULL for free space, and for memory that is unreadable or damaged, which sets `damaged`. */
struct blob *code_cache_find(struct view *view, uint64_t address, bool *damaged);
struct blob *blob_at(struct view *view, uint64_t address);

/* The blob in the next used block from `*position` on, which starts at 0. NULL at the end. */
struct blob *code_cache_next(struct view *view, const struct code_heap *heap, uint64_t *position);

/* Notes that a result depends on it. Finding a blob does that too. False without memory. */
bool code_cache_consult(struct view *view, struct blob *blob);

/* Whether every blob that was consulted is still the same one in the target now. */
bool code_cache_unchanged(struct view *view);

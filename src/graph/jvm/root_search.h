/* What the files that find roots share. */
#pragma once

#include "graph/jvm/roots.h"
#include "hotspot/gc/zgc_pointers.h"

struct root_search {
    struct heap_walk *walk;
    struct view *view;
    root_visitor *visit;
    void *context;
    enum strength weakest;
    bool is_ended;
    const char *missing;
    struct zgc_colour stack_colour; /* of the thread in hand, if it is stale */
};

/* It ignores one without an object, or that is too weak. */
void offer_root(struct root_search *search, struct graph_root root);

/* Calls `offer` on each word in use in a chain of JNIHandleBlocks. */
typedef void word_offer(struct root_search *search, struct graph_root like, uint64_t word);
void offer_handle_blocks(struct root_search *search, uint64_t block, struct graph_root like,
                         word_offer *offer);

void offer_thread_roots(struct root_search *search);
void offer_storage_roots(struct root_search *search);

/* What the files that find roots share. */
#pragma once

#include "graph/jvm/roots.h"
#include "hotspot/gc/zgc_pointers.h"

struct root_search {
    struct inspection *inspection;
    struct view *view;
    root_visitor *visit;
    void *context;
    bool is_for_dump; /* without classes and weak roots */
    bool is_ended;
    const char *missing;
    struct zgc_colour stack_colour; /* of the thread in hand, if it is stale */
};

/* It ignores one without an object. */
void offer_root(struct root_search *search, struct heap_root root);

/* Calls `offer` on each word in use in a chain of JNIHandleBlocks. */
typedef void word_offer(struct root_search *search, struct heap_root like, uint64_t word);
void offer_handle_blocks(struct root_search *search, uint64_t block, struct heap_root like,
                         word_offer *offer);

void offer_thread_roots(struct root_search *search);
void offer_storage_roots(struct root_search *search);

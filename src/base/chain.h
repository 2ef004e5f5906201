/* A bound on following a linked list in the target, which damage may have made endless. */
#pragma once

#include "base/util.h"

/* A zeroed one is at the start of its list. */
struct chain {
    uint64_t length, remembered;
};

/*
 * Call it with each node, none of which is 0. False past `limit` nodes, and once the list has come
 * back to a node. That shows within three times the number of distinct nodes (Brent's method).
 */
static inline bool chain_goes_on(struct chain *chain, uint64_t node, uint64_t limit) {
    if (node == chain->remembered || chain->length >= limit)
        return false;
    chain->length++;
    if (!(chain->length & (chain->length - 1)))
        chain->remembered = node;
    return true;
}

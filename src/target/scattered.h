/* Many small reads, at the cost of the pages that they touch and not of their number. */
#pragma once

#include "target/target.h"

/* Fills `order` with the indices of the spans, by ascending address. */
void order_by_address(const struct span *spans, uint32_t *order, size_t count);

/* Reads each whole or not at all, with neighbours joined. None may be larger than a page. */
void read_scattered(struct target *target, struct span *spans, const uint32_t *order, size_t count);

/* For reads that are repeated with few changes. A zeroed one is empty. */
struct gathering {
    ARRAY_OF(struct span) spans;
    ARRAY_OF(uint32_t) order;
};

/* Keeps the order of the last time if that still fits. False without memory. */
bool gathering_read(struct gathering *gathering, struct target *target);

void gathering_clear(struct gathering *gathering);

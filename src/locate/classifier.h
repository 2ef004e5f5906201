/* Says what any address is. */
#pragma once

#include "locate/location.h"
#include "unwind/capture.h"
#include "unwind/sites.h"

struct thread_range;

struct classifier {
    struct sites *sites;
    struct thread_range *stacks, *records; /* sorted */
    size_t stack_count, record_count;
    uint64_t java_thread_vtable;
};

/* `threads` describes the snapshot's, in order. The classifier lasts until jvm_refresh. */
bool classifier_init(struct classifier *classifier, struct sites *sites,
                     const struct capture *capture, const struct thread_stack *threads);

struct location classify(const struct classifier *classifier, uint64_t address);

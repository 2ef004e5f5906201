/* Says what any address is. */
#pragma once

#include "locate/location.h"
#include "unwind/capture.h"
#include "unwind/sites.h"

struct thread_range;

struct classifier {
    struct view *view;
    struct thread_range *stacks, *records; /* sorted */
    size_t stack_count, record_count;
    uint64_t java_thread_vtable;
};

/* `threads` describes the capture's, in order. It lasts as long as the view. */
bool classifier_init(struct classifier *classifier, struct view *view,
                     const struct capture *capture, const struct thread_stack *threads);

struct location classify(const struct classifier *classifier, uint64_t address);

/*
 * Threads as the user names them: a name (as it is, or as we print it), a kernel id in decimal or
 * 0x form (ours or the container's), a Java id such as #12, or a JavaThread*. A mounted virtual
 * thread names its carrier. After --thread, a text that names no thread may be a pattern of names.
 */
#pragma once

#include "analysis/locks/diagnosis.h"
#include "commands/io/words.h"

struct thread_selector {
    const char *text;
    bool matched;
    bool may_be_pattern; /* it has wildcards */
    bool is_exact;       /* but a thread has that very name */
};

/* A zeroed struct passes every thread. */
struct thread_filter {
    struct thread_selector *selectors;
    size_t count;
};

/* For --thread. Keeps the names without copying them. Reports its own errors. */
bool thread_filter_init(struct thread_filter *filter, struct arena *arena, struct words names);

/* Whether a thread passes `filter`, which notes the selectors that it matches. */
bool thread_filter_try(const struct thread_stack *thread, void *filter);

/* Drops from a filtered dump the threads that only a pattern chose, if another has it as its name.
 */
bool thread_filter_prefer_exact(struct thread_filter *filter, struct dump *dump,
                                struct arena *arena);

/* Whether it passes only by the name or id of the virtual thread that it carries. */
bool thread_filter_wants_mounted(const struct thread_filter *filter,
                                 const struct thread_stack *thread);

enum dump_extent { STACKS_ALONE, WITH_DIAGNOSIS, WITH_ALL_VIRTUAL };

/* Dumps the threads that pass. `index` may be NULL. Reports warnings and errors. */
const struct dump *dump_filtered(struct debuggee *debuggee, struct dump_request request,
                                 enum dump_extent extent, struct thread_filter *filter,
                                 struct virtual_index *index);

/* Reports each selector that no thread so far has matched. */
bool thread_filter_all_matched(const struct thread_filter *filter);
void thread_filter_warn_unmatched(const struct thread_filter *filter);
